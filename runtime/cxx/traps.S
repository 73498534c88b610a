// Each way in which C++ ends a program has a trap of its own, so that a report can name it.
#include "../function.inc"

// The first takes the exception. Nothing calls the last, but the compiler's tables name it.
.irp name, __crashproof_uncaught, __crashproof_terminate, __crashproof_wrong_delete, __cxa_pure_virtual, __cxa_deleted_virtual, __gxx_personality_v0
function \name
  trap
end \name
.endr
