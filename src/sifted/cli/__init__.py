"""The `sifted` command. Each subcommand has a module that parses, calls the library and prints."""

import gc
import os
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import sifted
from sifted.cli.messages import tell
from sifted.cli.options import expand_option_groups
from sifted.errors import warn
from sifted.io.files.atomic import STOP_SIGNALS
from sifted.runtime.garbage import collect_seldom

# Each command is the function of its name, in the module of its name.
_COMMAND_GROUPS = {
    "Find, compare and de-duplicate": (
        "cohort",
        "validate",
        "mentions",
        "concepts",
        "changes",
        "index",
        "search",
        "dedupe",
    ),
    "Embed and score": ("embed", "compare", "evaluate"),
    "Fit and manage models": ("fit", "terms", "info", "export"),
    "Research": ("senses", "atoms", "recover", "train"),
}


class _PlainFlags:
    def get_params(self, ctx: Any) -> list[Any]:
        """The help shows no type after a flag, as it takes no value."""
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return parameters


class _Group(_PlainFlags, TyperGroup):
    pass


class _Command(_PlainFlags, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Warn of an option that takes one value and was given several."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if count > 1 and not (option.multiple or is_switch):
                warn(f"{option.opts[0]} was given {count} times, and only the last counts.")
        return super().parse_args(ctx, args)


def build_app(first_argument: str = "") -> typer.Typer:
    """If the argument names a command, only that one is imported, so that it starts sooner."""
    context_settings = {"help_option_names": ["-h", "--help"]}
    app = typer.Typer(cls=_Group, add_completion=False, context_settings=context_settings)
    app.callback(invoke_without_command=True)(_sifted)
    group_of = {name: group for group, names in _COMMAND_GROUPS.items() for name in names}
    for name in [first_argument] if first_argument in group_of else group_of:
        command = getattr(import_module(f"{__name__}.{name}"), name)
        app.command(cls=_Command, rich_help_panel=group_of[name])(expand_option_groups(command))
    return app


def _sifted(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Find cohorts, chart changes and copies in clinical notes, with fast sentence embeddings
    fitted to your own text. It needs no labels and no GPU, and no data leaves the machine.
    """
    if version:
        print(f"sifted {sifted.__version__}")
        raise typer.Exit


def main() -> None:
    # Threads that search or write need the GIL often and briefly. By default each would wait 5 ms.
    sys.setswitchinterval(0.0002)
    # Exit through an exception, as Ctrl-C does, so that unfinished outputs are removed.
    for stop in STOP_SIGNALS:
        if signal.getsignal(stop) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    if sys.stdout is None:  # closed by the caller
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    # Redirected output is UTF-8 whatever the locale. A terminal keeps its own encoding.
    encoding = None if sys.stdout.isatty() else "utf-8"
    sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    collect_seldom()
    status = run(sys.argv[1:])
    gc.freeze()  # or the exit would spend up to a second on freeing the caches
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status. Each error or warning is printed as one line."""
    shown_warnings: set[str] = set()

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown_warnings:
            shown_warnings.add(str(message))
            tell(f"warning: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", sifted.SiftedWarning)
        warnings.showwarning = show_warning
        try:
            app = build_app(*arguments[:1])
            return app(arguments or ["--help"], prog_name="sifted", standalone_mode=False) or 0
        except typer.TyperException as error:
            tell(f"error: {_usage_message(error)}")
            return 2
        except sifted.SiftedError as error:
            tell(f"error: {error}")
        except OSError as error:
            prefix = f"{error.filename}: " if error.filename else ""
            reason = error.strerror or error
            tell(f"error: {prefix}{reason}. Check the path, permissions and space.")
        except MemoryError:
            tell("error: Out of memory. Close other programs, or use smaller vectors or texts.")
    return 1


def _usage_message(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    command = getattr(context, "command_path", "sifted")
    message = error.format_message().rstrip(".")
    if not message.endswith("?"):
        message += "."
    if "extra argument" in message:
        message += " Put quotes around several words."
    return f"{message} See `{command} --help`."
