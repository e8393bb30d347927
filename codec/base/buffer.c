#include "codec/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { PIECE = 1 << 16 };

rp_buffer rp_buffer_make(const rp_env *env) { return (rp_buffer){.allocator = env->allocator}; }

rp_buffer rp_buffer_to_sink(rp_sink sink, const rp_env *env) {
  return (rp_buffer){.allocator = env->allocator, .sink = sink};
}

static bool write_to_buffer(void *context, const void *data, size_t size) {
  rp_buffer *buffer = context;
  rp_buffer_add(buffer, data, size);
  return buffer->status == RP_OK;
}

rp_sink rp_buffer_as_sink(rp_buffer *buffer) { return (rp_sink){write_to_buffer, buffer}; }

static void pass_on(rp_buffer *buffer, const void *data, size_t size) {
  if (buffer->status == RP_OK && size && !buffer->sink.write(buffer->sink.context, data, size))
    buffer->status = RP_ENVIRONMENT;
}

static void flush(rp_buffer *buffer) {
  pass_on(buffer, buffer->data, buffer->size);
  buffer->size = 0;
}

/* Makes room for `size` more bytes and a NUL. */
static bool make_room(rp_buffer *buffer, size_t size) {
  if (buffer->sink.write && buffer->size + size >= PIECE) flush(buffer);
  if (buffer->status != RP_OK) return false;
  if (size < buffer->capacity - buffer->size) return true;
  size_t capacity = RP_MAX(RP_MAX(2 * buffer->capacity, 256), buffer->size + size + 1);
  char *data = size < SIZE_MAX / 4 ? rp_alloc(&buffer->allocator, capacity) : NULL;
  if (!data) {
    buffer->status = RP_NO_MEMORY;
    return false;
  }
  if (buffer->size) memcpy(data, buffer->data, buffer->size);
  rp_free(&buffer->allocator, buffer->data, buffer->capacity);
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

void rp_buffer_add(rp_buffer *buffer, const void *data, size_t size) {
  if (buffer->sink.write && size >= PIECE) {
    flush(buffer);
    pass_on(buffer, data, size);
  } else if (size && make_room(buffer, size)) {
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
  }
}

void rp_buffer_text(rp_buffer *buffer, const char *text) {
  rp_buffer_add(buffer, text, strlen(text));
}

void rp_buffer_format(rp_buffer *buffer, const char *format, ...) {
  for (size_t room = 128; make_room(buffer, room);) {
    va_list rest;
    va_start(rest, format);
    int length = vsnprintf(buffer->data + buffer->size, room + 1, format, rest);
    va_end(rest);
    if (length < 0) {
      buffer->status = RP_NO_MEMORY;
    } else if ((size_t)length <= room) {
      buffer->size += (size_t)length;
      return;
    }
    room = (size_t)length;
  }
}

rp_status rp_buffer_finish(rp_buffer *buffer, const rp_env *env) {
  if (buffer->sink.write) flush(buffer);
  if (buffer->status == RP_NO_MEMORY) return rp_fail_memory(env);
  if (buffer->status != RP_OK)
    return rp_fail(env, buffer->status, "the output could not be written");
  return RP_OK;
}

void rp_buffer_free(rp_buffer *buffer) {
  rp_free(&buffer->allocator, buffer->data, buffer->capacity);
  buffer->data = NULL;
  buffer->size = buffer->capacity = 0;
}
