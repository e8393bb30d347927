#include "profile.h"

#include <inttypes.h>

#include "heap.h"
#include "quantity.h"

enum { DEEPEST_INDENT = 16 };

static double ratio(uint64_t part, uint64_t whole) {
  return whole ? (double)part / (double)whole : 0;
}

/* An amount per nanosecond is so many billions per second. */
static cli_phrase rate(uint64_t amount, uint64_t nanoseconds) {
  cli_phrase phrase = {"-"};
  if (amount && nanoseconds)
    snprintf(phrase.text, sizeof phrase.text, "%.1f", ratio(amount, nanoseconds));
  return phrase;
}

void cli_print_profile(const rp_profile *profile) {
  cli_line("%9s %6s %8s %7s %7s  %s", "time", "share", "calls", "GB/s", "Gop/s", "step");
  for (size_t i = 0; i < profile->step_count; i++) {
    const rp_profile_step *step = profile->steps[i];
    char *source = *step->source_file
                       ? cli_format("  %s:%" PRId32, step->source_file, step->source_line)
                       : NULL;
    cli_line(
        "%9s %5.1f%% %8" PRIu64 " %7s %7s  %*s%s (%s)%s", cli_time((double)step->nanoseconds).text,
        100 * ratio(step->nanoseconds, profile->compute_ns), step->calls,
        rate(step->bytes, step->nanoseconds).text, rate(step->operations, step->nanoseconds).text,
        2 * (step->depth < DEEPEST_INDENT ? step->depth : DEEPEST_INDENT), "", step->name,
        step->kernel, source ? source : "");
    free(source);
  }
}

json_t *cli_profile_json(const rp_profile *profile) {
  json_t *steps = json_array();
  for (size_t i = 0; i < profile->step_count; i++) {
    const rp_profile_step *step = profile->steps[i];
    json_t *row = json_object();
    cli_put_text(row, "name", step->name);
    cli_put_text(row, "kernel", step->kernel);
    cli_put_text(row, "source_file", step->source_file);
    cli_put_count(row, "source_line", (uint64_t)step->source_line);
    cli_put_count(row, "depth", (uint64_t)step->depth);
    cli_put_count(row, "calls", step->calls);
    cli_put_count(row, "ns", step->nanoseconds);
    cli_put_count(row, "bytes", step->bytes);
    cli_put_count(row, "operations", step->operations);
    json_array_append_new(steps, row);
  }
  return steps;
}
