"""Memory that grows without the GIL, or passes from one engine to the next."""

from libc.stdlib cimport free, malloc, realloc


cdef inline void* no_memory() except NULL with gil:
    raise MemoryError()


cdef struct Buffer:
    void* data
    size_t size


cdef inline void* reserve(Buffer* buffer, size_t size) except NULL nogil:
    """At least `size` bytes, with the old contents. Earlier pointers into it become invalid."""
    cdef void* grown
    if size > buffer.size or buffer.data == NULL:
        grown = realloc(buffer.data, 2 * size + 64)
        if grown == NULL:
            return no_memory()
        buffer.data, buffer.size = grown, 2 * size + 64
    return buffer.data


cdef inline void* borrow(void** spare, size_t size) except NULL:
    """The spare block of this size, if there is one. Fresh pages cost as much as a small solve."""
    cdef void* block = spare[0] if spare[0] else malloc(size)
    spare[0] = NULL
    return block if block else no_memory()


cdef inline void give_back(void** spare, void* block) noexcept:
    free(spare[0])
    spare[0] = block


cdef inline void* aligned(void* start) noexcept nogil:
    """The next cache line; allocate 64 bytes more than needed."""
    return <void*>((<size_t>start + 63) & ~(<size_t>63))
