"""AWS Lambda's Invoke and Runtime APIs on loopback, around the real runtime client in its own process."""

import base64
import json
import os
import queue
import subprocess
import sys
import threading
import time
import uuid

from cove.demo.loopback import LoopbackServer, ServerResponse

HANDLER = "sst_platform.remote.aws_lambda.handler"


class LambdaService(LoopbackServer):
    """One warm instance of the function `cove-sst`, which handles invocations serially."""

    def __init__(self, log_path, **variables):
        self.log_path, self.variables = log_path, variables
        self.faults = []  # responses to return before any invocation reaches the function
        self.events = []
        self._invocations, self._results, self._invocation_lock = (
            queue.Queue(),
            queue.Queue(),
            threading.Lock(),
        )

    def __enter__(self):
        super().__enter__()
        environment = os.environ | self.variables | {"AWS_LAMBDA_RUNTIME_API": self.origin.split("//")[1]}
        with self.log_path.open("wb") as log_file:
            command = [sys.executable, "-m", "awslambdaric", HANDLER]
            self._runtime = subprocess.Popen(command, env=environment, stdout=log_file, stderr=log_file)
        return self

    def __exit__(self, *error):
        self._runtime.kill()
        self._runtime.wait()
        self._invocations.put(None)
        super().__exit__(*error)

    def handle_request(self, request):
        match request.path.split("/")[2:]:
            case ["functions", "cove-sst", "invocations"]:
                with self._invocation_lock:
                    return self.faults.pop(0) if self.faults else self._invoke_function(request.body)
            case ["runtime", "invocation", "next"]:
                event = self._invocations.get()
                headers = {
                    "Lambda-Runtime-Aws-Request-Id": str(uuid.uuid4()),
                    "Lambda-Runtime-Deadline-Ms": str(int(time.time() + 900) * 1000),
                    "Content-Type": "application/json",
                }
                return event and ServerResponse(200, event, tuple(headers.items()))
            case ["runtime", *_, "response" | "error" as result_type]:
                self._results.put((result_type, request.body))
                return ServerResponse(202)
        error_header = ("x-amzn-ErrorType", "ResourceNotFoundException")
        return ServerResponse(404, b'{"Message": "Function not found"}', (error_header,))

    def _invoke_function(self, event):
        self.events.append(json.loads(event))
        log_offset = self.log_path.stat().st_size
        self._invocations.put(event)
        result_type, body = self._results.get(timeout=120)
        log_tail = (self.log_path.read_bytes()[log_offset:] + b"REPORT RequestId: 1 Duration: 1 ms\n")[-4096:]
        error_headers = [("X-Amz-Function-Error", "Unhandled")] if result_type == "error" else []
        return ServerResponse(
            200, body, (("X-Amz-Log-Result", base64.b64encode(log_tail).decode()), *error_headers)
        )
