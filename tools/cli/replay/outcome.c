#include "outcome.h"

#include <inttypes.h>
#include <string.h>

#include "../heap.h"
#include "../json.h"
#include "../quantity.h"

static const struct {
  const char *label, *status, *count; /* in the text; in a case's JSON; in the JSON's counts */
} verdict_names[CLI_VERDICTS] = {
    [CLI_PASSED] = {"passed", "passed", "passed"},
    [CLI_FAILED] = {"FAILED", "failed", "failed"},
    [CLI_UNCHECKED] = {"unchecked", "unchecked", "unchecked"},
    [CLI_ERROR] = {"ERROR", "error", "errors"},
};

void cli_outcomes_free(cli_outcomes *outcomes) {
  for (size_t i = 0; i < outcomes->count; i++) {
    cli_outcome *outcome = &outcomes->at[i];
    for (size_t k = 0; k < outcome->mismatches.count; k++) {
      cli_mismatch *m = &outcome->mismatches.at[k];
      void *owned[] = {m->result, m->problem, m->shape, m->got, m->want, m->index};
      for (size_t n = 0; n < sizeof owned / sizeof *owned; n++) free(owned[n]);
    }
    void *owned[] = {outcome->file,        outcome->module, outcome->name,
                     outcome->module_file, outcome->reason, outcome->mismatches.at};
    for (size_t n = 0; n < sizeof owned / sizeof *owned; n++) free(owned[n]);
  }
  free(outcomes->at);
}

size_t cli_count_verdicts(const cli_outcomes *outcomes, cli_verdict verdict) {
  size_t count = 0;
  for (size_t i = 0; i < outcomes->count; i++) count += outcomes->at[i].verdict == verdict;
  return count;
}

/* ---- Text ---- */

static void print_mismatch(const cli_mismatch *m, int indent) {
  if (m->problem) {
    cli_line("%*s%s: %s", indent, "", m->result, m->problem);
    return;
  }
  char index[RP_MAX_RANK * 21 + 1] = "", *end = index;
  for (int32_t d = 0; d < m->rank; d++)
    end += sprintf(end, "%s%" PRId64, d ? "," : "", m->index[d]);
  char *tolerance = m->exact ? cli_format("must be equal")
                             : cli_format("rtol %.2g, atol %.2g%s%s", m->rtol, m->atol,
                                          m->precision ? ", for " : "",
                                          m->precision ? rp_type_name(m->precision) : "");
  cli_line("%*s%s %s: %" PRId64 " of %" PRId64 " elements differ (%s)", indent, "", m->result,
           m->shape, m->differing, m->compared, tolerance);
  cli_line("%*s  worst at [%s]: got %s, want %s", indent, "", index, m->got, m->want);
  free(tolerance);
}

static void print_case(const cli_outcome *outcome) {
  int indent = outcome->module ? 2 : 0;
  const char *label = verdict_names[outcome->verdict].label;
  const char *name = outcome->module ? outcome->name : outcome->file;
  if (outcome->verdict == CLI_UNCHECKED)
    cli_line("%*s%-9s  %s: %s", indent, "", label, name, outcome->reason);
  else if (outcome->verdict == CLI_PASSED && outcome->excused)
    cli_line("%*s%-9s  %s (%s within rounding noise)", indent, "", label, name,
             cli_count((uint64_t)outcome->excused, "element").text);
  else
    cli_line("%*s%-9s  %s", indent, "", label, name);
  for (size_t i = 0; i < outcome->mismatches.count; i++)
    print_mismatch(&outcome->mismatches.at[i], indent + 4);
}

static bool share_heading(const cli_outcome *a, const cli_outcome *b) {
  return a && a->module && b->module && strcmp(a->module, b->module) == 0;
}

/* Prints the cases whose verdict has its bit in `verdicts`, and then an empty line. */
static void print_section(const cli_outcomes *outcomes, unsigned verdicts) {
  const cli_outcome *previous = NULL;
  for (size_t i = 0; i < outcomes->count; i++) {
    const cli_outcome *outcome = &outcomes->at[i];
    if (!(verdicts >> outcome->verdict & 1)) continue;
    if (outcome->module && !share_heading(previous, outcome))
      cli_line("%s%s", outcome->module,
               outcome->module_file ? " (before optimization)"
               : outcome->optimized ? " (after optimization)"
                                    : "");
    print_case(outcome);
    previous = outcome;
  }
  if (previous) putchar('\n');
}

void cli_report_text(const cli_outcomes *outcomes, bool quiet) {
  print_section(outcomes, 1u << CLI_UNCHECKED);
  bool lacks_result = false;
  for (size_t i = 0; i < outcomes->count; i++) lacks_result |= outcomes->at[i].lacks_result;
  if (lacks_result)
    puts("XLA records no result when an argument is donated. To check those executions, dump\n"
         "them again without donate_argnums.\n");
  print_section(outcomes, 1u << CLI_FAILED | 1u << CLI_ERROR | (quiet ? 0 : 1u << CLI_PASSED));
  cli_line("%zu passed, %zu failed, %zu unchecked, %s", cli_count_verdicts(outcomes, CLI_PASSED),
           cli_count_verdicts(outcomes, CLI_FAILED), cli_count_verdicts(outcomes, CLI_UNCHECKED),
           cli_count(cli_count_verdicts(outcomes, CLI_ERROR), "error").text);
}

/* ---- JSON ---- */

static json_t *mismatch_json(const cli_mismatch *m) {
  json_t *object = json_object();
  cli_put_text(object, "result", m->result);
  if (m->problem) {
    cli_put_text(object, "problem", m->problem);
    return object;
  }
  json_t *index = json_array();
  for (int32_t d = 0; d < m->rank; d++) json_array_append_new(index, json_integer(m->index[d]));
  cli_put_text(object, "shape", m->shape);
  cli_put_count(object, "differing", (uint64_t)m->differing);
  cli_put_count(object, "compared", (uint64_t)m->compared);
  json_object_set_new(object, "index", index);
  cli_put_text(object, "got", m->got);
  cli_put_text(object, "want", m->want);
  json_object_set_new(object, "rtol", cli_json_number(m->exact ? 0 : m->rtol));
  json_object_set_new(object, "atol", cli_json_number(m->exact ? 0 : m->atol));
  cli_put_text(object, "precision", m->precision ? rp_type_name(m->precision) : NULL);
  return object;
}

static json_t *case_json(const cli_outcome *outcome) {
  json_t *object = json_object(), *mismatches = json_array();
  cli_put_text(object, "status", verdict_names[outcome->verdict].status);
  cli_put_text(object, "module", outcome->module ? outcome->module : outcome->file);
  cli_put_text(object, "name", outcome->name);
  cli_put_text(object, "file", outcome->file);
  cli_put_text(object, "module_file", outcome->module_file ? outcome->module_file : outcome->file);
  json_object_set_new(object, "optimized", json_boolean(outcome->optimized));
  cli_put_text(object, "reason", outcome->reason);
  cli_put_count(object, "within_noise", (uint64_t)outcome->excused);
  for (size_t i = 0; i < outcome->mismatches.count; i++)
    json_array_append_new(mismatches, mismatch_json(&outcome->mismatches.at[i]));
  json_object_set_new(object, "mismatches", mismatches);
  return object;
}

/* A case to a line, each made and written in turn. */
void cli_report_json(const cli_outcomes *outcomes) {
  puts("{");
  for (cli_verdict verdict = 0; verdict < CLI_VERDICTS; verdict++)
    printf("  \"%s\": %zu,\n", verdict_names[verdict].count, cli_count_verdicts(outcomes, verdict));
  fputs("  \"cases\": [", stdout);
  const char *separator = "";
  for (int unchecked = 1; unchecked >= 0; unchecked--) {
    for (size_t i = 0; i < outcomes->count; i++) {
      if ((outcomes->at[i].verdict == CLI_UNCHECKED) != unchecked) continue;
      printf("%s\n    ", separator);
      cli_json_write(case_json(&outcomes->at[i]));
      separator = ",";
    }
  }
  puts("\n  ]\n}");
}
