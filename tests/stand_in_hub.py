"""As much of the Hugging Face hub as its client needs, on loopback."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "hf_stand_in_secret"


@dataclass
class Repo:
    private: bool = False
    commits: dict = field(default_factory=dict)  # sha to files, oldest first

    def commit(self, changes):
        files = {**(self.commits[self.resolve("main")] if self.commits else {}), **changes}
        files = {name: content for name, content in files.items() if content is not None}  # None deletes
        sha = hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()
        self.commits[sha] = files
        return sha

    def resolve(self, revision):
        return (
            next(reversed(self.commits), None) if revision == "main" else revision if revision in self.commits else None
        )


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.requests = []
        self.broken = False
        self.pages = {}  # part of a path to the status of the HTML page that a proxy gives in place of the reply
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def handle_any(self):
        path = unquote(urlsplit(self.path).path)
        hub = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.requests.append(path)
        known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if hub.broken:
            return self.reply({"error": "down"}, 503)
        for part, status in hub.pages.items():
            if part in path:
                return self.reply(b"<html>Sign in to the network</html>", status, Content_Type="text/html")
        if self.command == "POST" and not known:
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/validate-yaml":
            metadata = yaml.safe_load(json.loads(body)["content"].split("---\n")[1])
            if metadata.get("license", "mit") not in ("mit", "apache-2.0"):
                return self.reply({"errors": [{"message": '"license" must be one of [apache-2.0, mit]'}]}, 400)
            return self.reply({"errors": [], "warnings": []})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        api = re.fullmatch(
            r"/api/(model|dataset|space)s/([^/]+/[^/]+)(?:/(revision|tree|preupload|commit)/([^/]+)(.*))?", path
        )
        file = re.fullmatch(r"/(?:(dataset)s/)?([^/]+/[^/]+)/(resolve)/([^/]+)/(.+)", path)
        kind, name, verb, revision, rest = (api or file).groups() if api or file else [None] * 5
        repo = hub.repos.get((kind or "model", name))
        if repo is None or (repo.private and not known):
            # The real hub never tells a stranger whether a repository exists.
            return self.reply({"error": "Repository not found"}, 404 if known else 401, X_Error_Code="RepoNotFound")
        if (sha := repo.resolve(revision or "main")) is None:
            return self.reply({"error": "Invalid rev id"}, 404, X_Error_Code="RevisionNotFound")
        return self.in_repo(name, repo, sha, verb, rest, body)

    def create(self, asked):
        kind = asked.get("type") or "model"
        name = f"{asked['organization']}/{asked['name']}"
        created = {"url": f"{self.server.url}/{f'{kind}s/' * (kind != 'model')}{name}"}
        if (kind, name) in self.server.repos:
            return self.reply(created, 409)
        repo = self.server.repos[kind, name] = Repo(bool(asked.get("private") or asked.get("visibility") == "private"))
        repo.commit({".gitattributes": b""})
        return self.reply(created)

    def in_repo(self, name, repo, sha, verb, rest, body):
        files = repo.commits[sha]
        if verb == "resolve":
            if rest not in files:
                return self.reply({"error": "Entry not found"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=sha)
            return self.reply(files[rest], ETag=f'"{hashlib.sha1(files[rest]).hexdigest()}"', X_Repo_Commit=sha)
        if verb == "tree":
            entry = {"type": "file", "oid": sha}
            return self.reply([{**entry, "path": path, "size": len(content)} for path, content in files.items()])
        if verb == "preupload":
            modes = [{**each, "uploadMode": "regular", "shouldIgnore": False} for each in json.loads(body)["files"]]
            return self.reply({"files": modes})
        if verb == "commit":
            lines = [line for line in map(json.loads, body.splitlines()) if line["key"] != "header"]
            if len(lines) > 100:
                return self.reply({"error": "Too many files in one commit"}, 413)
            changes = {}
            for line in lines:
                is_deleted = line["key"] == "deletedFile"
                changes[line["value"]["path"]] = None if is_deleted else base64.b64decode(line["value"]["content"])
            sha = repo.commit(changes)
            return self.reply({"commitOid": sha, "commitUrl": f"{self.server.url}/{name}/commit/{sha}"})
        siblings = [{"rfilename": path} for path in files]
        return self.reply({"id": name, "sha": sha, "private": repo.private, "siblings": siblings})

    do_GET = do_HEAD = do_POST = handle_any  # noqa: N815
