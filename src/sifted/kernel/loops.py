"""The functions of `note_loops`, compiled if the kernel is installed."""

__all__ = ["candidate_names", "cut_tokens", "longest_matches", "marked_chunks"]

try:
    from sifted.kernel._native import candidate_names, cut_tokens, longest_matches, marked_chunks
except ImportError:
    from sifted.kernel.note_loops import candidate_names, cut_tokens, longest_matches, marked_chunks
