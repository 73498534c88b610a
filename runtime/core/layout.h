/* The memory of the core. Set-up maps a single region, and the core's register gp points into it:

            gp                         gp + WINDOW       + WINDOW / 4
     guard | stack | heap             | shadow          | bytes used | table of sizes

   Shadow holds a byte for each granule of 8 bytes, first of the stack and the heap, then of the
   addresses below 2^30, where the program's image lies. It counts the granule's leading
   addressable bytes. For stack and image the count is stored xor 8, so that fresh zero pages say
   "addressable" there and "not addressable" in the heap.

   The table holds a 64-bit word for each 64 bytes of the window: one more than the size of the
   live block that starts there, or zero. No data of the program can pass for a block. */

#define GUARD (1 << 26)
#define STACK (1 << 23)
#define WINDOW_MIB (8 + 36 * 1024)      /* the stack and the heap */
#define REGION_MIB (64 + WINDOW_MIB * 11 / 8 + 1)
