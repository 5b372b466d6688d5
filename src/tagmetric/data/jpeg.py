"""Telling a JPEG that a failed copy or recovery has filled with zeroes. Decoders turn those into pixels."""

_HUFFMAN_TABLES, _PROGRESSIVE_FRAME, _SCAN = 0xC4, 0xC2, 0xDA
_END_OF_IMAGE = b"\xff\xd9"
_END_OF_BLOCK = 0
_ZEROES = bytes(256)


def is_zero_filled(content: bytes) -> bool:
    """Zeroes among the metadata, or after the image, are padding and do no harm."""
    segments, scan_start = _header(content)
    scan_end = content.find(_END_OF_IMAGE, scan_start)
    if scan_end < 0:
        return content.endswith(_ZEROES)
    return content.find(_ZEROES, scan_start, scan_end) >= 0 and not _may_code_flat_areas_as_zeroes(segments)


def _header(content: bytes) -> tuple[list[tuple[int, bytes]], int]:
    """Each segment's marker and body, and where the first scan starts."""
    segments: list[tuple[int, bytes]] = []
    position = 2
    while 0 <= (position := content.find(b"\xff", position)) < len(content) - 1:
        marker = content[position + 1]
        if marker == _SCAN:
            return segments, position
        if marker in (0x00, 0xFF):  # filling
            position += 1
            continue
        end = position + 2 + int.from_bytes(content[position + 2 : position + 4])
        segments.append((marker, content[position + 4 : end]))
        position = end
    return segments, len(content)


def _may_code_flat_areas_as_zeroes(segments: list[tuple[int, bytes]]) -> bool:
    """In a baseline file that takes AC tables whose first code, which is all zeroes, ends a block."""
    if any(marker == _PROGRESSIVE_FRAME for marker, _ in segments):
        return True
    tables = b"".join(body for marker, body in segments if marker == _HUFFMAN_TABLES)
    while len(tables) > 17:  # a table's kind, its 16 counts of codes, and then its symbols
        is_ac, symbol_count, first_symbol = tables[0] >> 4, sum(tables[1:17]), tables[17]
        if is_ac and first_symbol != _END_OF_BLOCK:
            return False
        tables = tables[17 + symbol_count :]
    return True
