/* Lays out inspect's report for people. It is made from the JSON, so the two cannot disagree. */
#ifndef RP_TOOLS_CLI_INSPECT_TEXT_H
#define RP_TOOLS_CLI_INSPECT_TEXT_H

#include <jansson.h>

void cli_print_inspection(const json_t *report);

#endif
