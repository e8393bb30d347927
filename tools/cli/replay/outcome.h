/* What became of each case. An outcome holds no values, so any number of them can be kept. */
#ifndef RP_TOOLS_CLI_REPLAY_OUTCOME_H
#define RP_TOOLS_CLI_REPLAY_OUTCOME_H

#include <reprise/compare.h>

typedef enum { CLI_PASSED, CLI_FAILED, CLI_UNCHECKED, CLI_ERROR, CLI_VERDICTS } cli_verdict;

/* Strings and lists in these structs are their own. */
typedef struct {
  char *result;  /* its name, and its place within that if it is a tuple */
  char *problem; /* why no elements could be compared; if not NULL, the rest is unset */
  char *shape, *got, *want;
  int64_t compared, differing;
  int64_t *index;
  int32_t rank;
  bool exact;
  double rtol, atol;
  rp_type precision; /* that the default tolerance followed, or RP_TYPE_INVALID */
} cli_mismatch;

typedef struct {
  cli_verdict verdict;
  char *file;
  char *module;      /* the heading that it is reported under; NULL if the file is just this case */
  char *name;        /* under that heading */
  char *module_file; /* where the module came from, if not from `file` */
  bool optimized;    /* whether the module that ran was one that XLA had optimized */
  char *reason;      /* for being unchecked, or the message of an error */
  rp_status status;  /* of an error */
  bool lacks_result; /* of a snapshot that would have had one but for donation */
  int64_t excused;   /* elements outside the tolerance, but within what rounding moves them */
  struct {
    cli_mismatch *at;
    size_t count;
  } mismatches;
} cli_outcome;

/* In execution order. */
typedef struct {
  cli_outcome *at;
  size_t count;
} cli_outcomes;

void cli_outcomes_free(cli_outcomes *outcomes);
size_t cli_count_verdicts(const cli_outcomes *outcomes, cli_verdict verdict);

/* Both put the unchecked cases first. With `quiet`, the text leaves out those that passed. */
void cli_report_text(const cli_outcomes *outcomes, bool quiet);
void cli_report_json(const cli_outcomes *outcomes);

#endif
