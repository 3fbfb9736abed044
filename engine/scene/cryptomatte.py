"""Cryptomatte's ids and metadata (Friedman and Jones 2015)."""

import json
import struct
from collections.abc import Iterable

_WORD = 0xFFFFFFFF
_EXPONENT_SHIFT, _LAST_EXPONENT = 23, 255


def _rotated(word: int, bits: int) -> int:
    word &= _WORD
    return (word << bits | word >> 32 - bits) & _WORD


def murmur_hash(name: str) -> int:
    """MurmurHash3's 32 bits (Appleby 2011), of the name in UTF-8."""
    data, state = name.encode(errors="surrogateescape"), 0
    for start in range(0, len(data), 4):
        block = data[start : start + 4]
        state ^= _rotated(int.from_bytes(block, "little") * 0xCC9E2D51, 15) * 0x1B873593 & _WORD
        if len(block) == 4:
            state = _rotated(state, 13) * 5 + 0xE6546B64 & _WORD
    state ^= len(data)
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
        state = (state ^ state >> shift) * factor & _WORD
    return state


def id_bits(name: str) -> int:
    """The hash, changed where as a float it would be infinite, NaN or denormal."""
    bits = murmur_hash(name)
    is_special = bits >> _EXPONENT_SHIFT & _LAST_EXPONENT in (0, _LAST_EXPONENT)
    return bits ^ is_special << _EXPONENT_SHIFT


def id_of(name: str) -> float:
    return float(struct.unpack("f", struct.pack("I", id_bits(name)))[0])


def metadata(layer_name: str, names: Iterable[str]) -> dict[str, str]:
    """The header entries of one matte, such as "ViewLayer.CryptoObject"."""
    prefix = f"cryptomatte/{murmur_hash(layer_name):08x}"[:-1]
    manifest = {name: f"{id_bits(name):08x}" for name in sorted(names)}
    return {
        f"{prefix}/name": layer_name,
        f"{prefix}/hash": "MurmurHash3_32",
        f"{prefix}/conversion": "uint32_to_float32",
        # Blender's reader takes names as they are written, so letters are not escaped.
        f"{prefix}/manifest": json.dumps(manifest, ensure_ascii=False, separators=(",", ":")),
    }
