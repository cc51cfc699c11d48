"""What an upgrade keeps of the vectors that an older Troth made."""

from troth.search.neural import embedder
from troth.search.pending import LOADERS
from troth.search.tables import EPISODES

SESSION = ["The dog is called Biscuit", ("tool", "kennel.txt"), "We walk him in the morning"]


def vectors(store):
    with store.backend.reading() as db:
        return db.column("SELECT vectors FROM search_episodes ORDER BY no")


def test_old_turns_end_with_the_vectors_that_new_ones_get(open_shelves, monkeypatch):
    old, new = open_shelves(), open_shelves()
    for store in (old, new):
        store.session(*SESSION)
        store.remember("Deploys go out on Tuesdays")
    new.index.embed_pending()
    with old.backend.writing() as db:  # it embedded tools' turns too
        db.run("UPDATE search_episodes SET vectors = NULL")
    with monkeypatch.context() as released:
        released.setitem(LOADERS, EPISODES.name, embedder.load)
        old.index.embed_pending()
    with old.backend.writing() as db:
        old.index.reset(db, keep_vectors=True)
    assert old.index.embed_pending() == 2  # the two messages, and not the memory
    assert vectors(old) == vectors(new)
