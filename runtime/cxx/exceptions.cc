// The life of an exception, by the names of the Itanium C++ ABI. unwind.S carries it to its handler.
//
// An exception is one heap block, which counts who refers to it. Each throw of it is another, a
// flight, which becomes an entry of the stack of caught exceptions when a handler begins.
#include <cxxabi.h>
#include <stddef.h>

#include <exception>

#include "layout.h"
extern "C" {
#include "../core.h"
}

namespace __cxxabiv1 {

struct flight {
  void *for_handler;  // The part of the object that the handler's type names, or a thrown pointer.
  __cxa_exception *exception;
  flight *outer;
};

// Landing pads are given its address. To catch a pointer by reference, they add 32.
struct __cxa_exception {
  std::type_info *type;
  flight *flights;  // A destructor may throw it again while it is in flight.
  void (*destroy)(void *);
  size_t references;
};
static_assert(sizeof(__cxa_exception) == EXCEPTION_OBJECT);
// Reports and open checks read the type too.
static_assert(offsetof(__cxa_exception, type) == EXCEPTION_TYPE);
static_assert(offsetof(__cxa_exception, flights) == EXCEPTION_FLIGHT);
static_assert(offsetof(flight, for_handler) == FLIGHT_FOR_HANDLER);

static flight *caught;
static unsigned in_flight;

extern "C" {

#ifdef __x86_64__
[[noreturn]] void __crashproof_unwind(__cxa_exception *) __asm__("__crashproof_raise");
#else
[[noreturn]] void __crashproof_unwind(__cxa_exception *);
#endif
// Two traps, so that a report can tell them apart.
[[noreturn]] void __crashproof_uncaught(__cxa_exception *) noexcept;
[[noreturn]] void __crashproof_terminate() noexcept;

static __cxa_exception *header_of(void *object) { return static_cast<__cxa_exception *>(object) - 1; }

[[noreturn]] static void launch(__cxa_exception *exception) {
  flight *started = static_cast<flight *>(__crashproof_allocate(sizeof(flight)));
  *started = {exception + 1, exception, exception->flights};
  exception->flights = started;
  exception->references++;
  in_flight++;
  __crashproof_unwind(exception);
}

void *__cxa_allocate_exception(size_t size) throw() {
  return static_cast<__cxa_exception *>(__crashproof_allocate(sizeof(__cxa_exception) + size)) + 1;
}

void __cxa_free_exception(void *object) throw() { __crashproof_release(header_of(object)); }

__cxa_exception *__cxa_init_primary_exception(void *object, std::type_info *type,
                                              void (*destroy)(void *)) throw() {
  *header_of(object) = {type, nullptr, destroy, 0};
  return header_of(object);
}

void __cxa_throw(void *object, std::type_info *type, void (*destroy)(void *)) {
  launch(__cxa_init_primary_exception(object, type, destroy));
}

void __cxa_rethrow() {
  if (!caught) __crashproof_terminate();
  launch(caught->exception);
}

void __cxa_rethrow_primary_exception(void *object) {
  if (object) launch(header_of(object));
}

void *__cxa_get_exception_ptr(void *header) throw() {
  return static_cast<__cxa_exception *>(header)->flights->for_handler;
}

void *__cxa_begin_catch(void *header) throw() {
  __cxa_exception *exception = static_cast<__cxa_exception *>(header);
  flight *landed = exception->flights;
  exception->flights = landed->outer;
  landed->outer = caught;
  caught = landed;
  in_flight--;
  return landed->for_handler;
}

static void let_go(__cxa_exception *exception) {
  if (--exception->references) return;
  if (exception->destroy) exception->destroy(exception + 1);
  __crashproof_release(exception);
}

void __cxa_end_catch() {
  flight *handled = caught;
  __cxa_exception *exception = handled->exception;
  caught = handled->outer;
  __crashproof_release(handled);
  let_go(exception);
}

void __cxa_increment_exception_refcount(void *object) throw() {
  if (object) header_of(object)->references++;
}

void __cxa_decrement_exception_refcount(void *object) throw() {
  if (object) let_go(header_of(object));
}

void *__cxa_current_primary_exception() throw() {
  if (!caught) return nullptr;
  caught->exception->references++;
  return caught->exception + 1;
}

std::type_info *__cxa_current_exception_type() { return caught ? caught->exception->type : nullptr; }

unsigned __cxa_uncaught_exceptions() throw() { return in_flight; }

// The exception breaks a specification such as `throw(int)`.
[[noreturn]] void __cxa_call_unexpected(void *header) {
  __crashproof_uncaught(static_cast<__cxa_exception *>(header));
}

}  // extern "C"
}  // namespace __cxxabiv1

// A handler must end the process, which is a crash however it does so. So none is called.
static std::terminate_handler on_terminate = std::terminate;

std::terminate_handler std::get_terminate() noexcept { return on_terminate; }

std::terminate_handler std::set_terminate(terminate_handler handler) noexcept {
  terminate_handler old = on_terminate;
  on_terminate = handler ? handler : terminate;
  return old;
}

// An exception that leaves a `noexcept` function is caught there first.
void std::terminate() noexcept {
  if (abi::caught) abi::__crashproof_uncaught(abi::caught->exception);
  abi::__crashproof_terminate();
}
