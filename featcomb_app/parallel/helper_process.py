"""Another interpreter that runs batches of work, and both ends of the pipes to it.

The standard library's pools either fork, which is unsafe beside threads, or run the caller's script again.
joblib's restart a process whose model unpacks to over 300 MB, and can't send the model just once.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from featcomb_app.errors import FeatcombError
from featcomb_app.images.formats import silence_decoders
from featcomb_app.parallel.allocator import keep_freed_memory
from featcomb_app.parallel.thread_limits import single_threaded

# Imports make many objects and no garbage, so the collector is off until the first batch is done.
_PROGRAM = f"import gc, sys; gc.disable(); sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class HelperProcess:
    """It ends when it is stopped, or when this process ends in any way."""

    def __init__(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            # Outside the terminal's group it never hears Ctrl-C, which is this process's to handle.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._talking = threading.Lock()
        self._loaded: bytes | None = None

    def run(self, pickled_work: bytes, batch: list | None) -> list:
        """The work's results, or what it raised. With no batch, the work is only loaded."""
        with self._talking:
            request = pickle.dumps((None if pickled_work is self._loaded else pickled_work, batch))
            try:
                _send(request, self._process.stdin)
                results, error = pickle.load(self._process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError) as broken:
                raise FeatcombError(
                    "A worker process died, perhaps for lack of memory. Try fewer --jobs."
                ) from broken
            self._loaded = None if error else pickled_work
        if error:
            raise error
        return results

    def stop(self) -> None:
        self._process.kill()
        with self._talking, suppress(OSError), self._process:
            pass  # Leaving the process's context closes its pipes and waits for it.


def serve() -> None:
    """The helper's whole life."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # What a library prints must not pass for a reply.
    keep_freed_memory()
    silence_decoders()
    requests = SimpleQueue[tuple]()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        pickled_work, batch = requests.get()
        try:
            if pickled_work:
                work = pickle.loads(pickled_work)
            with single_threaded():
                reply = pickle.dumps(([] if batch is None else work(batch), None))
        except Exception as error:
            error.add_note(f"In a worker process:\n{traceback.format_exc()}")
            reply = pickle.dumps((None, error))
        with suppress(OSError):  # The parent has gone, which the listener sees too.
            _send(reply, replies)
        if batch and not gc.isenabled():
            gc.freeze()
            gc.enable()


def _listen(requests: SimpleQueue) -> None:
    """A parent that is killed can't stop its helpers, but its pipes close. That ends even a busy one."""
    # Not sys.stdin, whose lock the interpreter needs if it shuts down.
    pipe = os.fdopen(os.dup(0), "rb")
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _send(message: bytes, pipe: IO[bytes]) -> None:
    pipe.write(message)
    pipe.flush()
