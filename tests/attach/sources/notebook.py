"""Runs each argument as a cell in Jupyter's default kernel, and prints the outputs as JSON."""

import json
import sys

from jupyter_client.manager import KernelManager

manager = KernelManager(transport="ipc", ip="kernel")
manager.start_kernel()
client = manager.client()
client.start_channels()
client.wait_for_ready(timeout=120)
cells = []
for code in sys.argv[1:]:
    outputs = {"stdout": "", "stderr": ""}

    def collect(message, outputs=outputs):
        content = message["content"]
        if message["msg_type"] == "stream":
            outputs[content["name"]] += content["text"]
        outputs.update(content.get("data", {}))
        if "traceback" in content:
            outputs["error"] = "\n".join(content["traceback"])

    client.execute_interactive(code, output_hook=collect, timeout=240, allow_stdin=False)
    cells.append(outputs)
manager.shutdown_kernel(now=True)
print(json.dumps(cells))
