// Sets the thread pointer. musl's own function would ask Linux, by a call that the model lacks.
#include "../function.inc"

function __set_thread_area
  wrfsbase %rdi
  return_zero
end __set_thread_area
