#!/bin/bash
if kill -0 "$(cat /app/pid)"; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
