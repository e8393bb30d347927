/* Bundles from and to .rpb files. */
#ifndef RP_CODEC_BUNDLE_RPB_H
#define RP_CODEC_BUNDLE_RPB_H

#include "codec/bundle/bundle.h"

/* Adds a file's content to an empty bundle. Of the blobs of a large file, it reads only modules. */
RP_MUST_USE rp_status rp_rpb_read(rp_source *source, rp_bundle *bundle, const rp_env *env);
/* Writes in one pass, holding one array at a time. */
RP_MUST_USE rp_status rp_rpb_write(const rp_bundle *bundle, rp_sink sink, const rp_env *env);

#endif
