"""Real streams, served on loopback."""

import base64
import io
import re
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
from PIL import Image

from support.video import write_video


@contextmanager
def _running(server):
    server.daemon_threads, server.stopped, server.visits = True, threading.Event(), []
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        yield server
    finally:
        server.stopped.set()
        server.shutdown()
        server.server_close()
        thread.join()


@contextmanager
def http_server(respond, tls=None):
    """A server that calls `respond(request)`. It has `url`, `visits` (the paths asked for) and `stopped`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.visits.append(self.path)
            with suppress(ConnectionError):
                respond(self)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    with _running(server):
        server.url = f"http://127.0.0.1:{server.server_port}"
        yield server


def send_file(request, data, stop_at=None):
    """Answer as a web server does, with ranges."""
    start = int(re.search(r"\d+", request.headers.get("Range", "0"))[0])
    request.send_response(206)
    request.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
    request.send_header("Content-Length", str(len(data) - start))
    request.end_headers()
    request.wfile.write(data[start:stop_at])


def _paced(server, pieces, rate):
    began = time.monotonic()
    for index, piece in enumerate(pieces):
        if server.stopped.wait(began + index / rate - time.monotonic()):
            return
        yield piece


def _h264(pictures, rate, format):
    options = {"tune": "zerolatency", "g": "10"}
    return write_video(io.BytesIO(), pictures, rate=rate, format=format, options=options).getvalue()


def send_broadcast(request, pictures, rate=25, speed=1):
    """Send H.264 in MPEG-TS, each frame at its time."""
    data = _h264(pictures, rate, "mpegts")
    with av.open(io.BytesIO(data)) as container:
        cuts = [packet.pos for packet in container.demux() if packet.size][1:]
    pieces = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    request.send_response(200)
    request.end_headers()
    for piece in _paced(request.server, pieces, rate * speed):
        request.wfile.write(piece)


def send_jpegs(request, pictures, rate=25):
    """Send multipart JPEG, as webcams do."""
    request.send_response(200)
    request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
    request.end_headers()
    for picture in _paced(request.server, pictures, rate):
        Image.fromarray(picture).save(jpeg := io.BytesIO(), "JPEG", quality=95)
        header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % jpeg.tell()
        request.wfile.write(header + jpeg.getvalue() + b"\r\n")


@contextmanager
def rtsp_server(pictures, login, rate=25, speed=1):
    """A camera that wants `login` ("user:password") and sends small pictures as H.264 over RTSP on TCP."""
    with av.open(io.BytesIO(_h264(pictures, rate, "h264")), format="h264") as container:
        frames = [re.split(b"\0?\0\0\1", bytes(packet))[1:] for packet in container.demux() if packet.size]
    description = (
        b"v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\n"
        b"m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
    )

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                while request := b"".join(iter(lambda: self.rfile.readline().rstrip(b"\r\n"), b"")):
                    self.answer(request)
                    if request.startswith(b"PLAY"):
                        self.play()
                        return

        def answer(self, request):
            status, header, body = b"200 OK", b"Session: 1", b""
            if base64.b64encode(login.encode()) not in request:
                status, header = b"401 Unauthorized", b'WWW-Authenticate: Basic realm="camera"'
            elif request.startswith(b"DESCRIBE"):
                header, body = b"Content-Type: application/sdp", description
            elif request.startswith(b"SETUP"):
                header += b"\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
            lines = [b"RTSP/1.0 " + status, re.search(rb"CSeq: \d+", request)[0], header]
            self.wfile.write(b"\r\n".join([*lines, b"Content-Length: %d" % len(body), b"", body]))

        def play(self):
            sequence = 0
            for index, units in enumerate(_paced(self.server, frames, rate * speed)):
                for unit in units:
                    sequence += 1
                    header = bytes([128, 96 + 128 * (unit is units[-1])]) + sequence.to_bytes(2)
                    packet = header + (index * 90_000 // rate).to_bytes(4) + b"ssrc" + unit
                    self.wfile.write(b"$\0" + len(packet).to_bytes(2) + packet)

    with _running(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)) as server:
        server.address = f"127.0.0.1:{server.server_address[1]}"
        yield server
