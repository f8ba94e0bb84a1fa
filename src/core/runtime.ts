/** `ownsProcess` is set by the command. Inside someone else's program, V8's flags are not ours to change. */
export const runtime = { ownsProcess: false };
