"""Joins standard input and output to the socket ./socket, where the caller's function answers."""

import socket
import sys


def main() -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect("socket")
        replies = connection.makefile("rb")
        for request in sys.stdin.buffer:
            connection.sendall(request)
            for line in replies:
                sys.stdout.buffer.write(line)
                if line.startswith(b"{"):
                    break
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
