"""The symbols that an object file leaves for the loader to find.

LLVM's just-in-time code is Mach-O on macOS, and ELF everywhere else, Windows included. The formats
below skip the fields that are not needed. All of Blender's platforms are 64-bit and little-endian.
"""

import struct
from collections.abc import Iterator

_ELF_MAGIC = b"\x7fELF"
_ELF_HEADER = struct.Struct("<40xQ12xH")  # Elf64_Ehdr: e_shoff, e_shnum
_ELF_SECTION = struct.Struct("<4xI16xQQI20x")  # Elf64_Shdr: sh_type, sh_offset, sh_size, sh_link
_ELF_SYMBOL = struct.Struct("<I2xH16x")  # Elf64_Sym: st_name, st_shndx
_SHT_SYMTAB = 2
_SHN_UNDEF = 0

_MACH_HEADER = struct.Struct("<16xI12x")  # mach_header_64: ncmds
_MACH_COMMAND = struct.Struct("<II")  # load_command: cmd, cmdsize
_MACH_SYMBOL_TABLE = struct.Struct("<8xIII")  # symtab_command: symoff, nsyms, stroff
_MACH_SYMBOL = struct.Struct("<IB11x")  # nlist_64: n_strx, n_type
_LC_SYMTAB = 2
_N_UNDF_EXT = 1


def imported_symbols(code: bytes) -> list[str]:
    """Their names as C spells them, without the underscore that Mach-O puts in front."""
    return list(_elf_imports(code) if code.startswith(_ELF_MAGIC) else _mach_imports(code))


def _elf_imports(code: bytes) -> Iterator[str]:
    first, count = _ELF_HEADER.unpack_from(code)
    sections = list(_ELF_SECTION.iter_unpack(code[first : first + count * _ELF_SECTION.size]))
    for kind, start, size, names_section in sections:
        if kind == _SHT_SYMTAB:
            _, names, _, _ = sections[names_section]
            for name, section in _ELF_SYMBOL.iter_unpack(code[start : start + size]):
                if name and section == _SHN_UNDEF:
                    yield _string_at(code, names + name)


def _mach_imports(code: bytes) -> Iterator[str]:
    (command_count,) = _MACH_HEADER.unpack_from(code)
    position = _MACH_HEADER.size
    for _ in range(command_count):
        command, size = _MACH_COMMAND.unpack_from(code, position)
        if command == _LC_SYMTAB:
            start, count, names = _MACH_SYMBOL_TABLE.unpack_from(code, position)
            symbols = code[start : start + count * _MACH_SYMBOL.size]
            for name, kind in _MACH_SYMBOL.iter_unpack(symbols):
                if kind == _N_UNDF_EXT:
                    yield _string_at(code, names + name).removeprefix("_")
        position += size


def _string_at(code: bytes, start: int) -> str:
    return code[start : code.index(b"\0", start)].decode()
