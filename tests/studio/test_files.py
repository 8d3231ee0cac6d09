import httpx


def test_the_page_and_its_scripts_need_no_key_and_are_revalidated(server):
    with httpx.Client(base_url=server.url, trust_env=False) as http:
        page, script = http.get("/"), http.get("/studio/tabs/live.js")
        tag = {"If-None-Match": script.headers["etag"]}
        assert http.get("/studio/tabs/live.js", headers=tag).status_code == 304
        assert http.get("/studio/main.js", headers=tag).status_code == 200
        assert http.get("/studio/missing.js").status_code == 404
        assert http.get("/studio/..%2Fapi%2Fstudio.py").status_code == 404
        assert http.get("/client/player.js").headers["content-type"].startswith("text/javascript")
        assert http.get("/client/..%2Fweb%2Fmain.js").status_code == 404
        assert not [path for path in http.get("/openapi.json").json()["paths"] if "studio" in path]
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    assert "<title>Onset studio</title>" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert script.headers["content-type"] == "text/javascript; charset=utf-8"
    assert script.headers["cache-control"] == "no-cache"
