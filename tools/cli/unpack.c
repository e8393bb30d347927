/* reprise unpack: a bundle as a folder of ordinary files. */
#include "message.h"
#include "saving.h"

static rp_status unpack(const cli_call *call, rp_bundle **bundle, rp_error *err) {
  if ((call->operands.count == 2) == (call->output != NULL))
    return cli_fail(err, RP_INVALID, "name one folder to unpack into: reprise unpack FILE FOLDER");
  const char *folder = call->output ? call->output : call->operands.at[1];
  if (folder[0] == '-' && !folder[1])
    return cli_fail(err, RP_INVALID, "a folder cannot go to standard output");
  rp_save_options how;
  CLI_TRY(cli_watched_save_options(call, folder, &how, err));
  CLI_TRY(cli_load(call, call->operands.at[0], bundle, err));
  return rp_bundle_unpack(*bundle, folder, &how, &call->options, err);
}

static int run(const cli_call *call) {
  rp_error err;
  rp_bundle *bundle = NULL;
  rp_status status = unpack(call, &bundle, &err);
  rp_bundle_release(bundle);
  return cli_finish_saving(status, &err);
}

static const cli_flag flags[] = {
    CLI_SHARED("output", 'o', CLI_TEXT, output, "FOLDER", "another way to name the folder"),
    CLI_SHARED("force", 'f', CLI_SWITCH, force, NULL, "write into a folder that is not empty"),
    CLI_FROM,
    CLI_TYPE,
    {0},
};

const cli_command cli_unpack_command = {
    .name = "unpack",
    .usage = "FILE FOLDER",
    .summary = "Take a bundle apart into a folder",
    .details = "Each module becomes HLO text, and each value an npy file, or a .literal.pb where\n"
               "npy cannot hold it. FOLDER/bundle.txt names them all. 'reprise pack FOLDER'\n"
               "gives the same bundle again.\n",
    .min_operands = 1,
    .max_operands = 2,
    .flags = flags,
    .run = run,
};
