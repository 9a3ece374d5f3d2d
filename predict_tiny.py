"""Answer requests from a shell: python predict_tiny.py --request example.json"""

from structured_policy import main

if __name__ == "__main__":
    raise SystemExit(main())
