"""The API of `mantlet`, for asyncio."""
