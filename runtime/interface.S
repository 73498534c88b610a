// The functions by which a program talks to the sanitizers. Each does nothing and answers 0: leaks
// are no crashes, and memory that the program poisons stays addressable, as a warning then says.
#include "function.inc"

.macro ignored prefix, names:vararg
.irp name, \names
function \prefix\name, weak
  return_zero
end \prefix\name
.endr
.endm

ignored __asan_, poison_memory_region, unpoison_memory_region
ignored __asan_, address_is_poisoned, region_is_poisoned, describe_address
ignored __asan_, set_death_callback, set_error_report_callback
ignored __lsan_, disable, enable, ignore_object, register_root_region, unregister_root_region
ignored __lsan_, do_leak_check, do_recoverable_leak_check
ignored __sanitizer_, print_stack_trace, set_death_callback, set_report_path, set_report_fd
ignored __sanitizer_, annotate_contiguous_container
