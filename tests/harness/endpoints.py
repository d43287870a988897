"""Loopback endpoints that give fixed replies, in place of other nodes' daemons."""
import contextlib
import selectors
import socket
import threading


def http_reply(body, code=200, headers=""):
    return f"HTTP/1.1 {code} X\r\n{headers}Content-Length: {len(body.encode())}\r\n\r\n{body}".encode()


def _answer(listener, reply):
    with contextlib.suppress(OSError), listener.accept()[0] as client:
        client.recv(4096)
        client.sendall(reply)


def _serve(selector):
    while True:
        for key, _ in selector.select():
            if key.data is None:
                return
            threading.Thread(target=_answer, args=(key.fileobj, key.data), daemon=True).start()
            # The thread may not have accepted yet, so each endpoint answers only once.
            selector.unregister(key.fileobj)


@contextlib.contextmanager
def endpoints(replies, hosts=None, port=0):
    """One HOST:PORT for each reply. Each answers one request. One whose reply is None stays silent."""
    with contextlib.ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        stop, stopped = map(stack.enter_context, socket.socketpair())
        selector.register(stopped, selectors.EVENT_READ)
        addresses = []
        for reply, host in zip(replies, hosts or ["127.0.0.1"] * len(replies)):
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = stack.enter_context(socket.create_server((host.strip("[]"), port), family=family))
            addresses.append(f"{host}:{listener.getsockname()[1]}")
            if reply is not None:
                selector.register(listener, selectors.EVENT_READ, reply)
        thread = threading.Thread(target=_serve, args=(selector,))
        thread.start()
        try:
            yield addresses
        finally:
            stop.close()
            thread.join()
