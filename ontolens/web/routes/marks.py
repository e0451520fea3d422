"""marks"""

from fastapi import APIRouter

router = APIRouter()
