"""Object code for this processor: making it, keeping it on disk and loading it."""

import hashlib
import os
import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import platformdirs

ENTRY = "featcomb_loop"
_DIGEST_BYTES = 32

#: Code lives only as long as its engine.
_engines: list[llvm.ExecutionEngine] = []


def load(code: bytes) -> int:
    """The address of the code's ``ENTRY``."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return engine.get_function_address(ENTRY)


class Shelf:
    """The place of one version of one loop: where Numba would keep it, and never in the feature cache.

    A feature cache may be shared with other people, whose files must not be run.
    """

    def __init__(self, source: Path, name: str, version: str) -> None:
        self._identity = hashlib.sha256(_toolchain() + source.read_bytes() + f"{name} {version}".encode())
        chosen = os.environ.get("NUMBA_CACHE_DIR")
        usual = [source.parent / "__pycache__", platformdirs.user_cache_path("featcomb", False) / "loops"]
        file_name = f"{source.stem}.{name}.{self._identity.hexdigest()[:16]}.loop"
        self._paths = [folder / file_name for folder in ([Path(chosen)] if chosen else usual)]

    def get(self) -> bytes | None:
        for path in self._paths:
            with suppress(OSError):
                content = path.read_bytes()
                if content[:_DIGEST_BYTES] == self._checksum(code := content[_DIGEST_BYTES:]):
                    return code
        return None

    def put(self, code: bytes) -> None:
        for path in self._paths:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                temporary = path.with_name(f"{secrets.token_hex(8)}.tmp")
                temporary.write_bytes(self._checksum(code) + code)
                temporary.replace(path)
                return

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self._identity.digest() + code).digest()


@cache
def _processor() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM can't list the features on every system.
        return llvm.get_host_cpu_name(), ""


def target_machine() -> llvm.TargetMachine:
    """A new one each time, as an engine takes its machine over. The settings are Numba's own."""
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")
    return target.create_target_machine(name, features, opt=3, reloc=relocation, jit=True)


@cache
def _toolchain() -> bytes:
    own_source = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    versions = [llvmlite.__version__, llvm.get_process_triple(), _processor()]
    return hashlib.sha256(b"".join([*own_source, repr(versions).encode()])).digest()
