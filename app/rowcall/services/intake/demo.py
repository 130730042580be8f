"""A project of generated bank transactions, which anyone can label."""

import csv
import io
import random
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import select

from rowcall.db.database import Database
from rowcall.db.models import Project
from rowcall.domain.project_settings import ProjectSettings
from rowcall.services.intake import new_projects, uploads
from rowcall.services.people import accounts

NAME = "Demo: generated bank transactions"
_ROWS = 3000
_GUIDELINES = (
    "This table is generated: the account, the businesses and the amounts are made up.\n"
    "Choose what the money was for. Money that comes in is Income."
)
_PLACES = ("Northgate", "Riverside", "Old Town", "Harbour", "Hillcrest", "Central", "Park Lane")


@dataclass(frozen=True)
class _Spending:
    share: float
    usual_amount: float
    channels: tuple[str, ...]
    payees: str


_TILL = ("card", "card", "phone")
CLASSES = {
    "Groceries": _Spending(
        24, -34, (*_TILL, "online"), "Supermarket,Grocer,Fruit Market,Butcher,Food Store,Dairy"
    ),
    "Eating out": _Spending(
        20, -19, (*_TILL, "online"), "Cafe,Pizzeria,Noodle Bar,Coffee House,Bistro,Food Truck,Diner"
    ),
    "Transport": _Spending(
        16, -14, (*_TILL, "online"), "Rail Tickets,Taxi,Fuel Station,Parking,Bus Pass,Bike Hire"
    ),
    "Shopping": _Spending(
        15, -48, (*_TILL, "online"), "Shoe Store,Bookshop,Electronics,Fashion,Toy Store,Hardware"
    ),
    "Bills": _Spending(
        12, -85, ("direct debit", "transfer"), "Water,Power,Broadband,Insurance,Rent,Mobile Plan"
    ),
    "Health": _Spending(7, -42, (*_TILL, "transfer"), "Pharmacy,Dentist,Optician,Clinic,Physio"),
    "Income": _Spending(6, 900, ("transfer",), "Payroll,Tax Refund,Savings Interest,Salary"),
}


def add_demo(database: Database) -> None:
    """Only to an installation that has no project yet. The first admin becomes its owner."""
    with database.read() as session:
        if session.scalar(select(Project.id).limit(1)) is not None:
            return
    file = io.BytesIO(_table().encode())
    settings = ProjectSettings(classes=list(CLASSES), guidelines=_GUIDELINES, seed=0)
    project, classes = new_projects.plan(NAME, settings, file)
    upload = uploads.stage(database, None, "transactions.csv", file)
    new_projects.store(database, project, classes, settings, upload)
    with database.write() as session:
        accounts.adopt_ownerless(session)


def _table() -> str:
    rng, text = random.Random(0), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["date", "payee", "amount", "channel"])
    kinds = list(CLASSES.values())
    for position, kind in enumerate(rng.choices(kinds, [k.share for k in kinds], k=_ROWS)):
        payee = f"{rng.choice(_PLACES)} {rng.choice(kind.payees.split(','))}"
        if rng.random() < 0.5:
            payee = f"{payee.upper()} #{rng.randint(10, 999)}"
        day = date(2025, 1, 1) + timedelta(days=position * 730 // _ROWS)
        amount = kind.usual_amount * rng.lognormvariate(0, 0.6)
        writer.writerow([day.isoformat(), payee, f"{amount:.2f}", rng.choice(kind.channels)])
    return text.getvalue()
