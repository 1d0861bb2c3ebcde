"""An NNG SUB socket, through libnng, for clients.Subscriber: subscriber_process.py URL PREFIX.

It prints a line once it has dialled, and one more for each timeout that it reads: NNG's status, then a message's size,
which the message follows, or the error's text. It is ended by a signal, since NNG 1.5 can hang in closing a socket.
"""

import ctypes
import os
import sys

ALLOCATE = 1
nng, socket = ctypes.CDLL("libnng.so.1"), ctypes.c_uint32()
nng.nng_strerror.restype = ctypes.c_char_p


def answer(status, message=b""):
    detail = nng.nng_strerror(status) if status else b"%d" % len(message)
    sys.stdout.buffer.write(b"%d %s\n%s" % (status, detail, message))
    sys.stdout.buffer.flush()


def main(url, prefix):
    answer(
        nng.nng_sub0_open(ctypes.byref(socket))
        or nng.nng_socket_set(socket, b"sub:subscribe", prefix, ctypes.c_size_t(len(prefix)))
        or nng.nng_socket_set_size(socket, b"recv-size-max", ctypes.c_size_t(0))
        or nng.nng_dial(socket, url, None, 0)
    )
    for milliseconds in sys.stdin:
        data, size = ctypes.c_void_p(), ctypes.c_size_t()
        nng.nng_socket_set_ms(socket, b"recv-timeout", int(milliseconds))
        status = nng.nng_recv(socket, ctypes.byref(data), ctypes.byref(size), ALLOCATE)
        answer(status, ctypes.string_at(data, size.value))
        nng.nng_free(data, size)


if __name__ == "__main__":
    main(*map(os.fsencode, sys.argv[1:]))
