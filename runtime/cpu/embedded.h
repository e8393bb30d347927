/* The text of the headers that generated C starts with. The build writes the table. */
#ifndef RP_RUNTIME_CPU_EMBEDDED_H
#define RP_RUNTIME_CPU_EMBEDDED_H

typedef struct {
  const char *path, *text;
} rp_embedded_file;

/* Ends with a NULL path. */
extern const rp_embedded_file rp_embedded_files[];

#endif
