/* The manifest's messages through nanopb, one level at a time: a nested message is handled as the
 * bytes that encode it. Nothing here allocates. */
#ifndef RP_CODEC_BUNDLE_MANIFEST_H
#define RP_CODEC_BUNDLE_MANIFEST_H

#include "codec/base/env.h"
#include "schema/bundle.pb.h"

/* Receives each occurrence of a field of bytes, as it lies in the input. */
typedef struct {
  rp_status (*each)(void *context, rp_bytes field);
  void *context;
  rp_status *status; /* where a failure of `each` goes */
} rp_field_handler;

/* Callbacks for decoding. The first keeps a field's last occurrence, and leaves *bytes as it is if
 * there is none. */
pb_callback_t rp_keep_field(rp_bytes *bytes);
pb_callback_t rp_handle_field(const rp_field_handler *handler);
/* `handled` is the status of the message's handlers, or NULL if it has none. */
RP_MUST_USE rp_status rp_manifest_decode(rp_bytes bytes, const pb_msgdesc_t *type, void *message,
                                         const rp_status *handled, rp_error *err);

#endif
