"""Compiles kernels to machine code in this process, with the LLVM that llvmlite ships.

A compiled kernel is `void kernel(int64 *arguments, int64 task)`. A program is a list of
operations, each of which is `HEADER_WORDS` integers and then a kernel's arguments.
"""

import ctypes
import inspect
import threading
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

from llvmlite import binding, ir

from engines.runtimes.native.builder import Builder, Float, Int, Matrix, Value
from engines.runtimes.native.formats import FLOAT, INTEGER, POINTER, WORD
from engines.runtimes.native.instruction_sets import InstructionSet

Kernel = Callable[..., None]
"""Takes a `Builder`, then any compile-time options, then the task's number and the arguments.

Each argument is annotated as a `Matrix`, an `Int` or a `Float`.
"""

HEADER_WORDS = 5
_ADDRESS, _TASKS, _LENGTH, _CLAIMED, _FINISHED = range(HEADER_WORDS)

_SPINS = 5_000
"""A waiting thread spins about 0.1 ms, and then sleeps to free its core for the one it awaits."""
_SLEEP_US = 20
_VOID = ir.VoidType()
_KERNEL = ir.FunctionType(_VOID, [POINTER, INTEGER])
_llvm_lock = threading.Lock()


class Compiler:
    def __init__(self, instructions: InstructionSet) -> None:
        self.instructions = instructions
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), self._machine())
        self._addresses: dict[Hashable, int] = {}
        self.run_program: Callable[[int, int], None] = ctypes.CFUNCTYPE(
            None, ctypes.c_void_p, ctypes.c_int64
        )(self._compile(_run_program))
        """Runs a program, given its address and number of operations. It releases the GIL."""

    def address_of(self, kernel: Kernel, *options: Hashable) -> int:
        """Return the address of a kernel's machine code, compiling it on first use."""
        key = (kernel, options)
        if key not in self._addresses:
            self._addresses[key] = self._compile(
                lambda b, words, task: kernel(b, *options, task, *_arguments(b, kernel, words))
            )
        return self._addresses[key]

    def _compile(self, write: Callable[[Builder, Any, Value], None]) -> int:
        with _llvm_lock:
            source = ir.Module()
            source.triple = binding.get_process_triple()
            function = ir.Function(source, _KERNEL, f"kernel{len(self._addresses)}_{id(write)}")
            builder = Builder(function, self.instructions)
            write(builder, function.args[0], Value(builder, function.args[1]))
            builder.emit.ret_void()

            module = binding.parse_assembly(str(source))
            module.verify()
            # Kernels are already vectorised and unrolled in their source.
            tuning = binding.create_pipeline_tuning_options(speed_level=2)
            tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
            passes = binding.create_pass_builder(self._machine(), tuning)
            passes.getModulePassManager().run(module, passes)
            self._engine.add_module(module)
            self._engine.finalize_object()
            return int(self._engine.get_function_address(function.name))

    def _machine(self) -> Any:
        features = ",".join(f"+{name}" for name in self.instructions.features)
        target = binding.Target.from_triple(binding.get_process_triple())
        return target.create_target_machine("x86-64", features, opt=2, jit=True)


@cache
def compiler_for(instructions: InstructionSet) -> Compiler:
    """Return the process's one compiler, so that its code is never freed while a thread runs it."""
    return Compiler(instructions)


def _arguments(b: Builder, kernel: Kernel, pointer: Any) -> list[Value | Matrix]:
    words, position = Matrix(b, pointer, 2), 0
    arguments: list[Value | Matrix] = []
    for parameter in inspect.signature(kernel).parameters.values():
        if parameter.annotation is Matrix:
            address = words.load(position, 0, POINTER).llvm
            arguments.append(Matrix(b, address, words.load(position + 1, 0, INTEGER)))
            position += 2
        elif parameter.annotation in (Int, Float):
            kind = INTEGER if parameter.annotation is Int else FLOAT
            arguments.append(words.load(position, 0, kind))
            position += 1
    return arguments


def _run_program(b: Builder, program: Any, operations: Value) -> None:
    """Emit the loop that runs a program. Any number of threads may enter it, at any time.

    They claim an operation's tasks one at a time, and move on when all its tasks have finished. So
    a thread that is slow, or never starts, only does less of the work.
    """
    emit, position = b.emit, b.variable(b.integer(0))
    for _ in b.range(0, operations):
        header = Matrix(b, program, 2).at(position.value)
        kernel = header.load(_ADDRESS, 0, ir.PointerType(_KERNEL)).llvm
        tasks = header.load(_TASKS, 0, INTEGER)
        claimed, finished = header.at(_CLAIMED).pointer, header.at(_FINISHED).pointer
        claim, work, wait, idle, done = (emit.append_basic_block() for _ in range(5))
        spins = b.variable(b.integer(0))
        emit.branch(claim)

        emit.position_at_end(claim)
        task = Value(b, emit.atomic_rmw("add", claimed, INTEGER(1), "monotonic"))
        emit.cbranch((task < tasks).llvm, work, wait)

        emit.position_at_end(work)
        emit.call(kernel, [header.at(HEADER_WORDS).pointer, task.llvm])
        emit.atomic_rmw("add", finished, INTEGER(1), "release")
        emit.branch(claim)

        emit.position_at_end(wait)
        count = Value(b, emit.load_atomic(finished, "acquire", align=8, typ=INTEGER))
        emit.cbranch((count < tasks).llvm, idle, done)

        emit.position_at_end(idle)
        b.call("llvm.x86.sse2.pause", _VOID)
        spins.value = spins.value + 1
        with b.when(spins.value > _SPINS):
            b.call("usleep", WORD, b.constant(WORD, _SLEEP_US))
        emit.branch(wait)

        emit.position_at_end(done)
        position.value = position.value + header.load(_LENGTH, 0, INTEGER)
