(* All that the bound 3/2 needs of stability. Individual and core stability both give it, and it survives scaling. *)

Require Export Moves Notions.

(* Nobody would rather be alone, and nobody wants a move by which all its new partners would gain. *)
Definition calm r (P : partition) :=
  Forall (rational (uniform r)) P /\
  forall A B rest x, Permutation P (A :: B :: rest) -> In x A -> welcomes r B x -> stays r x A B.

Lemma calm_permuted r P P' : Permutation P P' -> calm r P -> calm r P'.
Proof. intros E (H1 & H2). split; [now rewrite <- E|]. intros A B rest x E'. rewrite <- E in E'. eauto. Qed.

Lemma calm_tail r C P : calm r (C :: P) -> calm r P.
Proof.
  intros (?%Forall_inv_tail & H). split; [easy|]. intros A B rest x E. apply (H A B (C :: rest)).
  rewrite E. apply (Permutation_middle [A; B]).
Qed.

Lemma calm_pair r A B P : calm r (A :: P) -> In B P ->
  (forall x, In x A -> welcomes r B x -> stays r x A B) /\ (forall y, In y B -> welcomes r A y -> stays r y B A).
Proof.
  intros (_ & H) (rest & E)%take_out. split; intros n; apply (H _ _ rest); rewrite E; [easy | constructor].
Qed.

Lemma individually_stable_is_calm r P : individually_stable (uniform r) P -> calm r P.
Proof.
  intros (? & H). split; [easy|]. intros A B rest x E Hx Hwelcome. apply Rnot_lt_le. intros Hgain.
  apply (H A B rest x E Hx). split; [easy|]. intros m ?%Hwelcome. lra.
Qed.

Lemma core_stable_is_calm r P : core_stable (uniform r) P -> calm r P.
Proof.
  intros H. split; [now apply core_stable_is_rational|].
  intros A B rest x E Hx Hwelcome. apply Rnot_lt_le. intros Hgain.
  destruct (seats_of_a_move A B rest x P E Hx) as (others & E'). apply (H _ _ E'). split; [easy|].
  cbn [map fst]. rewrite sizes_seated. constructor; [easy|]. now apply Forall_map, Forall_forall.
Qed.

(** * Scaling *)

Section Scaling.
  Variable r : R.
  Hypothesis Hr : 0 < r.
  Definition scaled := map (fun n => n / r).

  Lemma scaled_valid C : valid C -> valid (scaled C).
  Proof.
    intros (? & H). split; [now destruct C|]. apply Forall_map. eapply Forall_impl, H. simpl. intros. positive.
  Qed.

  Lemma scaled_error n C : valid C -> uniform 1 (n / r) (scaled C) = uniform r n C.
  Proof.
    intros H%mass_positive. unfold uniform.
    replace (mass (scaled C)) with (mass C / r) by (clear H; unfold mass; induction C; simpl; lra).
    replace (squares (scaled C)) with (squares C / r ^ 2); [field; lra|].
    clear H. induction C as [|a C IH]; [cbn; lra|]. cbn [scaled map]. rewrite !squares_cons. fold scaled.
    rewrite <- IH. field. lra.
  Qed.

  Lemma scaled_cost P : Forall valid P -> cost r P = r * cost 1 (map scaled P).
  Proof.
    rewrite Forall_forall. intros H. unfold cost. rewrite sum_map, <- sum_times. apply sum_eq. intros C ?%H.
    unfold scaled at 2. rewrite sum_map, <- sum_times. apply sum_eq. intros. rewrite scaled_error by easy. field. lra.
  Qed.

  Lemma scaled_partition players P : partition_of players P -> partition_of (scaled players) (map scaled P).
  Proof.
    intros (E & Hnil). split; [unfold scaled; now rewrite <- concat_map, E|]. now intros ([|] & ? & ?)%in_map_iff.
  Qed.

  Lemma scaled_calm P : Forall valid P -> calm r P -> calm 1 (map scaled P).
  Proof.
    intros Hvalid (Hrational & Hmoves). split.
    - rewrite Forall_map. rewrite Forall_forall in *. intros C HC _ (n & <- & Hn)%in_map_iff.
      change [n / r] with (scaled [n]). rewrite !scaled_error by eauto using member_positive. now apply Hrational.
    - intros A' B' rest' x' E%Permutation_sym.
      apply Permutation_map_inv in E as ([|A [|B rest]] & [= -> -> _] & E).
      rewrite E in Hvalid. pose proof (Forall_inv Hvalid) as HA. pose proof (Forall_inv (Forall_inv_tail Hvalid)) as HB.
      intros (x & <- & Hx)%in_map_iff Hwelcome. pose proof (member_positive A x HA Hx).
      unfold stays, welcomes in *. change (x / r :: scaled B) with (scaled (x :: B)) in *.
      rewrite !scaled_error by auto. apply (Hmoves A B rest x E Hx).
      intros m Hm. rewrite <- !scaled_error by auto. apply Hwelcome, in_map_iff. eauto.
  Qed.
End Scaling.
