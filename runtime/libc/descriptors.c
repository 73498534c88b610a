// File descriptors, and the system calls that take one or a path. Standard input is at its end, and
// what goes to standard output and error is handed to Linux, whose answer is ignored.
#include <sys/stat.h>
#include <sys/uio.h>

#include "../linux.h"
#include "file.h"

BEGIN_UNCHECKED

// Linux's usual limit.
enum { DESCRIPTORS = 1024, BLOCK_SIZE = 4096, SECTOR_SIZE = 512 };

static struct handle *handles[DESCRIPTORS];

INLINE bool is_standard(long descriptor) {
  return descriptor >= 0 && descriptor < STANDARD_DESCRIPTORS;
}

struct handle *__crashproof_handle_of(long descriptor) {
  return (unsigned long)descriptor < DESCRIPTORS ? handles[descriptor] : NULL;
}

// Takes over one of the handle's users.
long __crashproof_add_descriptor(struct handle *handle, long lowest) {
  long descriptor = lowest < STANDARD_DESCRIPTORS ? STANDARD_DESCRIPTORS : lowest;
  while (descriptor < DESCRIPTORS && handles[descriptor]) descriptor++;
  if (descriptor >= DESCRIPTORS) {
    __crashproof_drop_handle(handle);
    return -EMFILE;
  }
  handles[descriptor] = handle;
  return descriptor;
}

long __crashproof_open(const char *path, int flags) {
  struct handle *handle;
  long error = __crashproof_open_handle(&handle, path, flags);
  return error ? error : __crashproof_add_descriptor(handle, 0);
}

long __crashproof_close(long descriptor) {
  struct handle *handle = __crashproof_handle_of(descriptor);
  if (!handle) return is_standard(descriptor) ? 0 : -EBADF;
  handles[descriptor] = NULL;
  __crashproof_drop_handle(handle);
  return 0;
}

long __crashproof_read(long descriptor, void *to, size_t size) {
  if (descriptor == 0) return 0;
  struct handle *handle = __crashproof_handle_of(descriptor);
  return handle ? __crashproof_read_handle(handle, to, size) : -EBADF;
}

long __crashproof_write(long descriptor, const void *from, size_t size) {
  if (descriptor == 1 || descriptor == 2) {
    check_read(from, size);
    if (size) transfer(SYS_write, descriptor, from, size);
    return (long)size;
  }
  struct handle *handle = __crashproof_handle_of(descriptor);
  return handle ? __crashproof_write_handle(handle, from, size) : -EBADF;
}

static long transfer_parts(long descriptor, const struct iovec *parts, size_t count, bool writes) {
  long total = 0;
  check_read(parts, count * sizeof *parts);
  for (const struct iovec *part = parts; part < parts + count; part++) {
    long size = writes ? __crashproof_write(descriptor, part->iov_base, part->iov_len)
                       : __crashproof_read(descriptor, part->iov_base, part->iov_len);
    if (size < 0) return size;
    total += size;
  }
  return total;
}

static long transfer_at(struct handle handle, void *bytes, size_t size, long position,
                        bool writes) {
  if (position < 0) return -EINVAL;
  handle.position = (size_t)position;
  return writes ? __crashproof_write_handle(&handle, bytes, size)
                : __crashproof_read_handle(&handle, bytes, size);
}

// A copy of a standard descriptor drops what it is given.
static struct handle *share(long descriptor) {
  if (is_standard(descriptor)) return __crashproof_new_handle(__crashproof_new_file(EMPTY), O_RDWR);
  struct handle *handle = __crashproof_handle_of(descriptor);
  if (handle) handle->users++;
  return handle;
}

static long duplicate(long descriptor, long lowest) {
  struct handle *handle = share(descriptor);
  return handle ? __crashproof_add_descriptor(handle, lowest) : -EBADF;
}

static long duplicate_onto(long descriptor, long target) {
  if ((unsigned long)target >= DESCRIPTORS) return -EBADF;
  struct handle *handle = share(descriptor);
  if (!handle) return -EBADF;
  __crashproof_close(target);
  if (!is_standard(target)) return __crashproof_add_descriptor(handle, target);
  // To silence a standard descriptor, or to restore it, changes nothing that the program can see.
  if (handle->file->kind != EMPTY) __crashproof_unsupported();
  __crashproof_drop_handle(handle);
  return target;
}

static long control(long descriptor, long command, long argument) {
  struct handle *handle = __crashproof_handle_of(descriptor);
  if (!handle && !is_standard(descriptor)) return -EBADF;
  switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC: return duplicate(descriptor, argument);
    case F_GETFL:
      return handle       ? handle->flags & (O_ACCMODE | O_APPEND | O_NONBLOCK)
             : descriptor ? O_WRONLY
                          : O_RDONLY;
    case F_SETFL:
      if (handle)
        handle->flags = (handle->flags & O_ACCMODE) | (int)(argument & (O_APPEND | O_NONBLOCK));
      return 0;
    // No other program is ever started, and none competes for a lock.
    case F_GETFD:
    case F_SETFD:
    case F_SETLK:
    case F_SETLKW: return 0;
    default: __crashproof_unsupported();
  }
}

// On both processors, the C library's `struct stat` is Linux's.
static long describe(const struct file *file, struct stat *status) {
  fill(status, 0, sizeof *status);
  status->st_mode = file->kind == FOLDER  ? S_IFDIR | 0700
                    : file->kind >= EMPTY ? S_IFCHR | 0666
                                          : S_IFREG | 0600;
  status->st_ino = (uintptr_t)file;
  status->st_nlink = 1;
  status->st_size = (off_t)file->size;
  status->st_blksize = BLOCK_SIZE;
  status->st_blocks = (blkcnt_t)((file->size + SECTOR_SIZE - 1) / SECTOR_SIZE);
  return 0;
}

static long describe_path(const char *path, struct stat *status) {
  struct file *file = __crashproof_find(path);
  if (!file) return -ENOENT;
  describe(file, status);
  __crashproof_drop_file(file);
  return 0;
}

// A path is never taken from an open folder.
static const char *path_of(long folder, long path) {
  check_read((const char *)path, 1);
  if ((int)folder != AT_FDCWD && *(const char *)path != '/') __crashproof_unsupported();
  return (const char *)path;
}

static APART long on_handle(long number, long descriptor, long b, long c, long d) {
  static const struct file standard = {.kind = EMPTY};
  struct handle *handle = __crashproof_handle_of(descriptor);
  if (!handle && !is_standard(descriptor)) return -EBADF;
  if (number == SYS_fstat) return describe(handle ? handle->file : &standard, (struct stat *)b);
  if (number == SYS_ioctl) return -ENOTTY;
  if (!handle) return -ESPIPE;
  switch (number) {
    case SYS_lseek: return __crashproof_seek_handle(handle, b, (int)c);
    case SYS_pread64:
    case SYS_pwrite64: return transfer_at(*handle, (void *)b, (size_t)c, d, number == SYS_pwrite64);
    case SYS_ftruncate:
      if (b < 0 || !may_write(handle) || handle->file->kind != REGULAR) return -EINVAL;
      return __crashproof_resize(handle->file, (size_t)b);
    default: return 0;
  }
}

long __crashproof_file_call(long number, long a, long b, long c, long d) {
  switch (number) {
    case SYS_read: return __crashproof_read(a, (void *)b, (size_t)c);
    case SYS_write: return __crashproof_write(a, (const void *)b, (size_t)c);
    case SYS_readv:
    case SYS_writev:
      return transfer_parts(a, (const struct iovec *)b, (size_t)c, number == SYS_writev);
    case SYS_close: return __crashproof_close(a);
    case SYS_dup: return duplicate(a, 0);
    case SYS_dup3: return duplicate_onto(a, b);
    case SYS_fcntl: return control(a, b, c);
    case SYS_fstat:
    case SYS_ioctl:
    case SYS_lseek:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_ftruncate:
    case SYS_fadvise64:
    case SYS_fchmod:
    case SYS_fdatasync:
    case SYS_flock:
    case SYS_fsync: return on_handle(number, a, b, c, d);
    case SYS_openat: return __crashproof_open(path_of(a, b), (int)c);
    case SYS_memfd_create: return __crashproof_open("", O_TMPFILE | O_RDWR);
    case SYS_newfstatat: return describe_path(path_of(a, b), (struct stat *)c);
    case SYS_faccessat:
    case SYS_fchmodat: return __crashproof_access(path_of(a, b));
    case SYS_readlinkat: return __crashproof_access(path_of(a, b)) ? -ENOENT : -EINVAL;
    case SYS_mkdirat: return __crashproof_make_folder(path_of(a, b));
    case SYS_unlinkat: return __crashproof_unlink(path_of(a, b), c & AT_REMOVEDIR);
    case SYS_renameat2: return __crashproof_rename(path_of(a, b), path_of(c, d));
    default: __crashproof_unsupported();
  }
}

END_UNCHECKED
