// The functions that are not supported, and would not find that out from a system call.
#include "../function.inc"

// Threads, whose bodies must not go unproved; and what would look inside a FILE as musl has it.
.irp name, pthread_create, thrd_create, clone, fopencookie, open_wmemstream, popen, pclose, psignal, vfwscanf, vswscanf, __fbufsize, __flbf, __fpending, __fpurge, fpurge, __freadable, __freadahead, __freading, __freadptr, __freadptrinc, __fseterr, __fwritable, __fwriting
function \name, weak
  .cfi_startproc
#ifdef __x86_64__
  push %rax
  .cfi_def_cfa_offset 16
#else
  addi sp, sp, -16
  .cfi_def_cfa_offset 16
  sd ra, 8(sp)
  .cfi_offset ra, -8
#endif
  call __crashproof_unsupported
  .cfi_endproc
end \name
.endr
