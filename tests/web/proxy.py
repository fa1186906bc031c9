"""A private nginx on loopback, with HTTPS and a self-made certificate, for dialin and a site's files."""

import os
import shutil
import socket
import ssl
import subprocess
import time

import trustme

from tests.postgres import free_port

CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
    access_log off;
    types { text/html html; text/javascript js; text/css css; }
    client_body_temp_path temp; proxy_temp_path temp;
    fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    ssl_certificate server.pem; ssl_certificate_key server.pem;
    server {
        listen 127.0.0.1:%(port)d ssl;
        location %(prefix)s/ { proxy_pass http://127.0.0.1:%(backend)d/; }
        location = /favicon.ico { return 204; }
        location / { return 404; }
    }
    server {
        listen 127.0.0.1:%(site_port)d ssl;
        root site;
        add_header Cache-Control no-store;
        %(site_headers)s
        location = /favicon.ico { return 204; }
    }
}
"""


def find_nginx():
    return shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


class Proxy:
    """`url` leads to whatever listens on the port `backend`, and gives 502 while nothing does.

    `site` is another origin, which serves the folder `files`. `trust` is for httpx's `verify=`.
    """

    def __init__(self, program, folder, prefix="/lab/dialin"):
        self.program, self.folder, self.prefix, self.process = program, folder, prefix, None
        ports = set()
        while len(ports) < 3:
            ports.add(free_port())
        self.port, self.site_port, self.backend = ports
        self.url, self.site = f"https://127.0.0.1:{self.port}{prefix}", f"https://127.0.0.1:{self.site_port}"
        self.files = folder / "site"
        self.files.mkdir(parents=True)
        authority, self.trust = trustme.CA(), ssl.create_default_context()
        authority.configure_trust(self.trust)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")

    def start(self, site_headers=None):
        """Also to start again, with other headers on the site's files."""
        self.stop()
        headers = "".join(f'add_header {name} "{value}";' for name, value in (site_headers or {}).items())
        config = CONFIG % (vars(self) | {"site_headers": headers})
        (self.folder / "nginx.conf").write_text(config, encoding="utf-8")
        self.process = subprocess.Popen(
            [self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"]
        )
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.site_port)) == 0:
                    return self
            time.sleep(0.01)
        raise RuntimeError((self.folder / "error.log").read_text(encoding="utf-8"))

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()
