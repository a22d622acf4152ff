"""Encodes and searches documents, in threads and in processes if asked to."""

import concurrent.futures
import hashlib
import json
import multiprocessing
import re
import sys


def digest(seed):
    records = [{"id": n, "name": f"item-{n * seed}", "tags": [n % 7, n % 11]} for n in range(8000)]
    text = json.dumps(sorted(json.loads(json.dumps(records)), key=lambda record: record["name"]))
    return hashlib.sha256("".join(re.findall(r"item-\d*7", text)).encode()).hexdigest()


def main():
    if sys.argv[1] == "serial":
        print(max(map(digest, range(24))))
        return
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(pool.map(digest, range(2)))
    with concurrent.futures.ThreadPoolExecutor(3) as threads:
        print(list(threads.map(digest, range(3))))


if __name__ == "__main__":
    main()
