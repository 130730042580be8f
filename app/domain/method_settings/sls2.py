from app.domain.method_settings.base import MethodSettings


class Sls2Settings(MethodSettings):
    pass
