"""The studio page."""

from fastapi import APIRouter

router = APIRouter()
