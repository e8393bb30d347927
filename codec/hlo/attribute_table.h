/* The attributes of each op: their names in text, their fields in HloInstructionProto, and their
 * places in an rp_instr. The decoder, the encoder, the parser and the printer all follow it. */
#ifndef RP_CODEC_HLO_ATTRIBUTE_TABLE_H
#define RP_CODEC_HLO_ATTRIBUTE_TABLE_H

#include "codec/hlo/notes.h"

typedef struct rp_note_syntax rp_note_syntax;

/* Each comment gives the type of the value at the attribute's place. */
typedef enum {
  RP_ATTR_INT64,       /* int64_t */
  RP_ATTR_INT,         /* int */
  RP_ATTR_BOOL,        /* bool */
  RP_ATTR_ENUM,        /* int; the message has the number or the name */
  RP_ATTR_FLOAT,       /* float */
  RP_ATTR_INTS,        /* rp_ints */
  RP_ATTR_OPTIONAL,    /* rp_ints, of at most one, which text has without braces */
  RP_ATTR_ENUMS,       /* rp_ints */
  RP_ATTR_SLICE_SIZES, /* rp_ints, which text has in one list for each slice */
  RP_ATTR_BYTES,       /* rp_bytes */
  RP_ATTR_NAME,        /* const char * */
  RP_ATTR_WINDOW,      /* rp_window */
  RP_ATTR_LABELS,      /* rp_convolution, of which only the dimension numbers */
  RP_ATTR_SHAPE,       /* const rp_shape *; NULL stands for the first operand's */
  RP_ATTR_LITERAL,     /* const rp_literal * */
  /* The place of the others is the rp_instr itself. */
  RP_ATTR_SLICE,
  RP_ATTR_PADDING,
  RP_ATTR_LAYOUTS,
  RP_ATTR_GROUPS,
  RP_ATTR_PAIRS,
  RP_ATTR_CALLEE, /* the one at position `usual` */
  RP_ATTR_CALLEES,
  RP_ATTR_CONTROL,
  RP_ATTR_METADATA,
  RP_ATTR_NOTE,   /* a message with a syntax of its own */
  RP_ATTR_IGNORED /* says nothing that the rest does not */
} rp_attribute_kind;

enum {
  RP_ATTR_ALWAYS = 1,                    /* printed at its usual value too */
  RP_ATTR_REQUIRED = 2 | RP_ATTR_ALWAYS, /* and text must have it */
  RP_ATTR_EXTRA = 4,                     /* its place is in rp_extras */
  RP_ATTR_HINT = 8,                      /* a value that we cannot name may be dropped */
  RP_ATTR_READ_ONLY = 16,                /* another spelling of an attribute */
  RP_ATTR_IF_PRED = 32,                  /* only if the first operand is a pred */
  RP_ATTR_UNLESS_PRED = 64,
  RP_ATTR_BARE = 128 /* a string that needs no quotes if it is in braces */
};

typedef struct {
  const char *name; /* NULL if text has it between the parentheses */
  rp_attribute_kind kind;
  int flags;
  size_t offset;
  const char *path[RP_PATH_LENGTH]; /* to the field */
  int usual;                        /* the value where text has none, or a number is 0 */
  int name_count;
  const char *const *names; /* of an enum, by value; NULL where there is none */
  const rp_note_syntax *syntax;
} rp_attribute;

/* The op's own attributes in the order of printing, then those of every op, then NULL. */
const rp_attribute *rp_attribute_at(rp_op op, int index);
int rp_own_attribute_count(rp_op op);

static inline bool rp_attribute_has(const rp_attribute *attribute, int flag) {
  return (attribute->flags & flag) == flag;
}
/* The name of an enum's value, or NULL. */
const char *rp_attribute_name(const rp_attribute *attribute, int64_t value);

/* For readers. The arena is guarded. */
void *rp_attribute_place(const rp_attribute *attribute, rp_instr *instr, rp_arena *arena);
void rp_attribute_set_number(const rp_attribute *attribute, rp_instr *instr, int64_t number,
                             rp_arena *arena);

/* For writers, of a verified instruction. */
const void *rp_attribute_value(const rp_attribute *attribute, const rp_instr *instr);
/* The value of an integer, bool or enum. Of two that mean the same, it is always the same one. */
int64_t rp_attribute_number(const rp_attribute *attribute, const rp_instr *instr);
const rp_shape *rp_attribute_shape(const rp_attribute *attribute, const rp_instr *instr);
bool rp_attribute_applies(const rp_attribute *attribute, const rp_instr *instr);
/* Whether canonical text has the attribute. */
bool rp_attribute_is_written(const rp_attribute *attribute, const rp_instr *instr);

/* The op of a name that XLA has or once had. `direction` gets the one that an old name for a
 * comparison implies, or -1. */
rp_op rp_op_from_any_name(const char *name, size_t length, int *direction);
/* For `negate-start` and its kin, which only text has: the async op, and the one that it wraps.
 * Otherwise RP_OP_UNKNOWN. */
rp_op rp_async_op_from_name(const char *name, size_t length, rp_op *wrapped);
const char *rp_instr_opcode(const rp_instr *instr);

#endif
