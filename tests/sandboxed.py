"""A program that must work in either sandbox."""

TERMINALS_AND_SOCKETS = """
import multiprocessing, os, pty, socket, tempfile, threading

if __name__ == "__main__":
    child, terminal = pty.fork()
    if not child:
        os._exit(os.write(os.open("/dev/tty", os.O_WRONLY), b"hi"))
    assert os.read(terminal, 2) == b"hi"
    assert os.ttyname(pty.openpty()[1]) == "/dev/pts/1"
    with multiprocessing.Manager() as manager:
        assert list(manager.list([1])) == [1]
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        assert pool.map(abs, [-2]) == [2]
    with tempfile.TemporaryDirectory() as folder:  # the second client must wait until there is room
        server = socket.create_server(f"{folder}/s", family=socket.AF_UNIX, backlog=0)
        clients = [socket.socket(socket.AF_UNIX) for _ in range(2)]
        clients[0].connect(f"{folder}/s")
        threading.Timer(0.05, server.accept).start()
        clients[1].connect(f"{folder}/s")
    open("done", "w").close()
"""
