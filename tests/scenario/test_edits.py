"""What an `updated` event says of its edit, and who hears of the minor ones."""


def test_a_chat_leaves_out_minor_edits_unless_it_asks_for_them(tidings, site):
    def create(**fields):
        return tidings.post("/v1/webhooks", {"url": site.url("/hook"), **fields}).expect(201)

    assert create()["minor"] is True
    assert create(format="slack")["minor"] is False
    chat = create(format="slack", minor=True)
    assert tidings.patch(f"/v1/webhooks/{chat['id']}", {"updates": True}).expect(200)["minor"] is True
    assert tidings.patch(f"/v1/webhooks/{chat['id']}", {"minor": None}).expect(200)["minor"] is False
