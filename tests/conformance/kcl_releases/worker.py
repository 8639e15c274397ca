"""Answers with one release of kcl-lib: a program on each line of the input, its answer on each of the output."""

import json
import os
import sys

from kcl_lib import api


def main() -> None:
    # kcl-lib writes some messages straight to the standard output.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    service = api.API()
    for line in sys.stdin:
        arguments = api.ExecProgramArgs(k_filename_list=["main.k"], k_code_list=[json.loads(line)])
        try:
            result = service.exec_program(arguments)
            answer = {"json": result.json_result, "printed": result.log_message, "error": result.err_message}
        except Exception as refusal:  # noqa: BLE001 - kcl-lib raises no narrower type.
            answer = {"json": "", "printed": "", "error": str(refusal)}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
