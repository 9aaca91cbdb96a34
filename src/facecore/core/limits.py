"""The stated limit on working memory."""

WORKING_MATRIX_BYTES = 4 << 30


def fits_in_memory(rows: int, columns: int) -> bool:
    return 8 * rows * columns <= WORKING_MATRIX_BYTES


def check_matrix_fits(rows: int, columns: int, purpose: str, remedy: str) -> None:
    """Refuse a float64 working matrix that is past the limit."""
    if not fits_in_memory(rows, columns):
        raise ValueError(
            f"{purpose} needs a {rows:,} x {columns:,} matrix of "
            f"{8 * rows * columns / 1e9:,.1f} GB, and the limit is "
            f"{WORKING_MATRIX_BYTES / 1e9:.1f} GB. {remedy}"
        )
