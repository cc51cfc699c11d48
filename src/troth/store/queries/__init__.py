"""Every query, by name, one module a topic. Callers pass values and never SQL.

A query that reads memories, proposals or turns takes the reader's `View` and applies its
conditions, or takes records that `proposals.by_id` has already found `Visible`. The write path
must sometimes know more than its caller may see. Those reads stand apart, in `unfiltered`,
`storing`, `moving` and `erasure`, and what they return is never shown as it is.
"""
