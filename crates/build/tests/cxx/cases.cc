// Each case must crash exactly if its name begins with `crash_`.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include <deque>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <unordered_set>
#include <vector>

struct Case {
  static inline Case *last;
  const char *name;
  void (*run)();
  Case *earlier;
  Case(const char *name, void (*run)()) : name(name), run(run), earlier(last) { last = this; }
};
#define CASE(name) static void name(); static Case case_##name(#name, name); static void name()

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  for (Case *each = Case::last; each; each = each->earlier)
    if (strlen(each->name) == size && memcmp(each->name, data, size) == 0) return each->run(), 0;
  _Exit(1);
}

volatile int sink, zero;
template <class Type> Type *hide(Type *pointer) { Type *volatile hidden = pointer; return hidden; }

struct Plain { long word; };
struct Wider : Plain { long more; };
struct Noisy { int number = 0; ~Noisy() { sink = number; } };
struct alignas(64) Aligned { char bytes[64]; };

CASE(matching_forms) {
  delete hide(new char); delete hide(new Wider); delete[] hide(new char[zero]); delete[] hide(new Noisy[3]);
  delete hide(new (std::nothrow) int); delete[] hide(new (std::nothrow) int[2]);
  delete hide<int>(nullptr); delete[] hide<Noisy>(nullptr);
  Aligned *one = hide(new Aligned()), *many = hide(new Aligned[2]());
  assert((size_t)one % 64 == 0 && (size_t)many % 64 == 0 && (size_t)hide(new char) % 16 == 0);
  delete one; delete[] many;
}
CASE(crash_new_and_free) { free(hide(new int)); }
CASE(crash_array_and_free) { free(hide(new int[2])); }
CASE(crash_new_and_realloc) { hide(realloc(hide(new int), 8)); }
CASE(crash_array_and_delete) { delete hide(new int[1]); }
CASE(crash_counted_array_and_delete) { delete hide(new Noisy[1]); }
CASE(crash_new_and_delete_array) { delete[] hide(new int); }
CASE(crash_malloc_and_delete) { delete hide((int *)malloc(4)); }
CASE(crash_malloc_and_delete_array) { delete[] hide((int *)malloc(4)); }
CASE(crash_delete_through_base) { delete hide<Plain>(new Wider); }
CASE(crash_wrong_size_of_array) { operator delete[](hide(operator new[](8)), 9); }
CASE(crash_aligned_and_plain) { operator delete(hide(new Aligned)); }
CASE(crash_plain_and_aligned) { operator delete(hide(operator new(64)), std::align_val_t{64}); }
CASE(crash_aligned_array_and_delete) { delete hide(new Aligned[1]); }
CASE(crash_twice) { int *p = new int; delete p; delete p; }
CASE(crash_after_delete) { int *p = hide(new int); delete p; sink = *p; }
CASE(crash_past_new) { sink = hide(new char)[1]; }
CASE(crash_past_whole_granule) { sink = hide((char *)new Plain)[8]; }
CASE(crash_before_new) { sink = hide(new char)[-1]; }
CASE(crash_past_array) { sink = hide(new char[5])[5]; }
CASE(crash_before_array) { sink = hide(new char[5])[-32]; }
CASE(crash_count_of_array) { sink = hide(new Noisy[2])[-1].number; }
CASE(crash_past_aligned) { sink = hide(new Aligned)->bytes[zero] + hide((char *)new Aligned)[64]; }
CASE(crash_before_aligned) { sink = hide((char *)new Aligned)[-1]; }
CASE(crash_impossible_array) { hide(new int[(size_t)zero - 1]); }

template <class Element> struct FromMalloc {
  using value_type = Element;
  Element *allocate(size_t count) { return (Element *)malloc(count * sizeof(Element)); }
  void deallocate(Element *block, size_t) { free(block); }
};
// Its blocks share granules.
struct Packed {
  using value_type = char;
  template <class> struct rebind { using other = Packed; };
  alignas(8) static inline char arena[200];
  static inline size_t used;
  char *allocate(size_t count) { return arena + (used += count) - count; }
  void deallocate(char *, size_t) {}
};

// Grows and shrinks at random, and reads every element each time.
template <class Container> void churn() {
  Container items;
  for (unsigned round = 0, state = 1; round < 200; round++) {
    state = state * 1103515245 + 12345;
    size_t amount = state >> 20 & 31, place = (state >> 8) % (items.size() + 1);
    switch (state >> 16 & 7) {
      case 0: items.push_back(1); break;
      case 1: items.insert(items.begin() + place, amount, 2); break;
      case 2: items.erase(items.begin() + place / 2, items.begin() + place); break;
      case 3: items.resize(amount * 3); break;
      case 4: items.shrink_to_fit(); break;
      case 5: items.erase(items.begin(), items.begin() + place); break;
      case 6: items.insert(items.begin(), amount, 3); break;
      default: items = Container(items);
    }
    for (auto item : items) sink = item;
  }
}
struct Odd { char bytes[253]; Odd(char byte = 0) { bytes[0] = bytes[252] = byte; } operator int() { return bytes[0] + bytes[252]; } };

CASE(vector_in_use) { churn<std::vector<char>>(); }
CASE(string_in_use) { churn<std::string>(); }
CASE(deque_in_use) { churn<std::deque<Odd>>(); }
CASE(address_in_empty_vector) { std::vector<int> v; hide(&v[zero]); }
CASE(terminator) { std::string brief = "ab", wide(40, 'x'); sink = brief[2] + wide[40]; }
CASE(neighbours_in_an_arena) {
  std::vector<char, Packed> first, second;
  first.reserve(11), second.reserve(21), second.resize(21), first.push_back(1), first.clear();
  for (char byte : second) sink = byte;
}
CASE(crash_vector_index) { std::vector<int> v; v.reserve(8); v.push_back(1); sink = v[zero + 1]; }
CASE(crash_vector_data) { std::vector<char> v; v.reserve(3); v.resize(2); sink = hide(v.data())[2]; }
CASE(crash_vector_copy) { std::vector<char> v; v.reserve(16); memcpy(v.data(), "abcd", zero + 4); }
CASE(crash_vector_popped) { std::vector<long> v(2); long &last = v.back(); v.pop_back(); sink = *hide(&last); }
CASE(crash_vector_cleared) { std::vector<short> v(9); v.clear(); sink = *hide(&*v.begin()); }
CASE(crash_vector_own_allocator) { std::vector<long, FromMalloc<long>> v; v.reserve(4); sink = v[zero]; }
CASE(crash_short_string) { std::string s = "ab"; sink = s[zero + 3]; }
CASE(crash_back_of_empty_string) { std::string s(zero, 'x'); sink = s.back(); }
CASE(crash_long_string) { std::string s(40, 'x'); s.resize(30); sink = hide(s.c_str())[31]; }
CASE(crash_deque_index) { std::deque<int> d(3); sink = d[zero + 3]; }
CASE(crash_deque_end) { std::deque<int> d(3); sink = *hide(&*d.end()); }
CASE(crash_deque_popped) { std::deque<long> d(3); long *front = &d[0]; d.pop_front(); sink = *hide(front); }
CASE(crash_inside_the_library) { auto *s = new std::string("1"); delete s; sink = s->compare("1"); }

__attribute__((noinline)) static void fail() { throw std::runtime_error("failed"); }
struct Base { virtual void pure() = 0; Base() { hide(this)->pure(); } };

CASE(crash_uncaught) { fail(); }
CASE(crash_other_type) { try { fail(); } catch (std::logic_error &) {} }
CASE(crash_noexcept) { try { []() noexcept { fail(); }(); } catch (...) {} }
CASE(crash_destructor_throws_in_flight) {
  struct Throws { ~Throws() noexcept(false) { fail(); } };
  try { Throws throws; fail(); } catch (...) {}
}
CASE(crash_nothing_to_rethrow) { try { throw; } catch (...) {} }
CASE(crash_terminate) { std::set_terminate([] { for (;;) {} }); std::terminate(); }
CASE(crash_pure_virtual) { struct Derived : Base { void pure() override {} } derived; }
CASE(crash_exception_outlived) {
  const std::exception *stale = nullptr;
  try { fail(); } catch (const std::exception &error) { stale = &error; }
  hide(stale->what());
}
CASE(crash_catcher_keeps_its_redzones) {
  char bytes[8];
  try { hide(bytes); fail(); } catch (...) { sink = hide(bytes)[8]; }
}
CASE(pointer_by_reference) {
  static int first, second;
  try {
    try { throw &first; } catch (int *&pointer) { assert(pointer == &first); pointer = &second; throw; }
  } catch (int *pointer) { assert(pointer == &second); }
}
CASE(pointer_to_incomplete_class) {
  struct Unknown;
  try { throw (Unknown **)&sink; } catch (const Unknown **) { abort(); } catch (const Unknown *const *) {}
}
CASE(pointer_to_function) {
  static auto *function = +[]() noexcept {};
  try { throw function; } catch (void *) { abort(); } catch (void (*caught)()) { assert(caught == function); }
}
CASE(nested_exception) {
  try {
    try { fail(); } catch (...) { std::throw_with_nested(std::logic_error("outer")); }
  } catch (const std::logic_error &outer) {
    try { std::rethrow_if_nested(outer); abort(); } catch (std::runtime_error &inner) { assert(*inner.what() == 'f'); }
  }
}
CASE(made_without_a_throw) {
  try { std::rethrow_exception(std::make_exception_ptr(7)); } catch (int seven) { assert(seven == 7); }
}
CASE(failed_cast_of_reference) {
  std::runtime_error error("");
  try { (void)dynamic_cast<std::logic_error &>(*hide<std::exception>(&error)); abort(); } catch (std::bad_cast &) {}
}

static int once(bool fails) { static int value = fails ? (fail(), 0) : ++sink; return value; }
static int circular(int depth) { static int value = depth ? circular(depth - 1) : 0; return value; }

CASE(local_static) { try { once(true); } catch (...) {} assert(once(false) == 1 && once(true) == 1); }
CASE(crash_local_static_needs_itself) { circular(zero + 1); }
CASE(locks_and_counts) {
  static std::once_flag flag;
  std::mutex mutex;
  for (int i = 0; i < 2; i++) std::call_once(flag, [&] { std::lock_guard<std::mutex> lock(mutex); sink = sink + 1; });
  auto shared = std::make_shared<int>(1);
  std::weak_ptr<int> weak = shared;
  assert(sink == 1 && weak.lock().use_count() == 2);
  shared.reset();
  assert(!weak.lock());
}
CASE(large_thread_local) { thread_local char room[1 << 20]; hide(room)[sizeof room - 1] = 1; }
CASE(crash_past_thread_local) { thread_local char room[10]; hide(room)[10] = 1; }
CASE(crash_in_destructor_of_thread_local) { thread_local struct Aborts { ~Aborts() { abort(); } } aborts; }
CASE(thread_locals_die_first) {
  static std::vector<int> *outer;
  thread_local struct Reads { ~Reads() { sink = outer->at(0); } } reads;
  static std::vector<int> later(1);
  outer = &later;
}

CASE(buckets_are_the_next_prime) {
  const size_t pairs[][2] = {{0, 0}, {1, 2}, {9, 11}, {49, 53}, {211, 211}, {212, 223}, {1000000, 1000003}};
  for (auto [least, prime] : pairs) assert(std::__next_prime(least + zero) == prime);
  std::unordered_set<int> numbers(100);
  assert(numbers.bucket_count() == 101);
  try { std::__next_prime(-(size_t)58); } catch (const std::overflow_error &) { return; }
  abort();
}
