/* Numbers and lists of devices, which a few bytes of input can make as large as they like. */
#ifndef RP_CODEC_HLO_DEVICES_H
#define RP_CODEC_HLO_DEVICES_H

#include "codec/hlo/notes.h"

#define RP_MAX_DEVICES (1 << 20)
#define RP_MAX_LISTED_DEVICES (1 << 23) /* in all the compact replica groups of a module */

/* The forms of an instruction's replica groups. */
#define RP_LISTED_GROUPS XLA__HLO_INSTRUCTION_PROTO__REPLICA_GROUP_LIST_COLLECTIVE_DEVICE_LIST
#define RP_IOTA_GROUPS XLA__HLO_INSTRUCTION_PROTO__REPLICA_GROUP_LIST_IOTA_COLLECTIVE_DEVICE_LIST
#define RP_MESH_GROUPS XLA__HLO_INSTRUCTION_PROTO__REPLICA_GROUP_LIST_MESH_AXES_REPLICA_GROUP_LIST

/* Checks the counts of replicas and partitions. */
RP_MUST_USE rp_status rp_check_devices(const rp_module *module, const rp_env *env);

/* Writes out the replica groups that `proto` gives as an iota or as axes of a mesh, if it does.
 * The module's arena is guarded. */
RP_MUST_USE rp_status rp_expand_groups(const Xla__HloInstructionProto *proto, rp_module *module,
                                       rp_collective *out, const rp_env *env);

#endif
