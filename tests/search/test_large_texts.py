from troth.search.text import count_terms


def test_every_word_of_a_huge_log_is_still_a_term():
    tail = "PoolTimeoutError retrying request_id=9f3a77c1 ab12ed /srv/orders/17 max_size2"
    counted = count_terms("INFO nothing to report\n" * 70_000 + tail)
    for word in ("timeout", "PoolTimeoutError", "retried", "9f3a77c1", "ab12ed", "max_size2"):
        assert next(iter(count_terms(word))) in counted
    assert count_terms("orders 17 request_id").keys() <= counted.keys()
