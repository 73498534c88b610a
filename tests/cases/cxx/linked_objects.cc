// A stack of objects from `new`, linked by hand. BUG: the top is read after its `delete`.
// crash: b"a\x00"
#include <cstddef>
#include <cstdint>

struct Item {
  Item *below;
  int value;
};
volatile int sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Item *top = nullptr;
  for (size_t i = 0; i < size; i++) {
    if (data[i]) {
      top = new Item{top, data[i]};
    } else if (Item *old = top) {
      top = old->below;
      sink = old->value;
      delete old;
#ifdef BUG
      sink = old->value;  // open: dangling-pointer
#endif
    }
  }
  while (Item *old = top) {
    top = old->below;
    delete old;
  }
  return 0;
}
